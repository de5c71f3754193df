export type Schema = Record<string, unknown>;

export function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function listOf(value: unknown): unknown[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}

export function entriesOf(value: unknown): [string, unknown][] {
  return isSchema(value) ? Object.entries(value) : [];
}

/** Follows a reference within the document, such as `#/$defs/item`. */
export function resolveRef(root: Schema, ref: string): unknown {
  const [anchor, ...steps] = ref.split('/');
  if (anchor !== '#') return undefined;
  return steps.reduce<unknown>(
    (node, step) => (isSchema(node) ? node[step.replaceAll('~1', '/').replaceAll('~0', '~')] : undefined),
    root,
  );
}
