/** Facts about JSON Schemas. What is taken may only widen, and what is given may only gain fields and values. */

export interface Schema {
  $ref?: string;
  type?: string | string[];
  enum?: unknown[];
  const?: unknown;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

export type Direction = 'taken' | 'given';

/** `follow` gives the facts of a reference. */
export function factsOfSchema(
  at: string,
  schema: Schema,
  direction: Direction,
  follow: (at: string, reference: string) => string[] = () => [],
): string[] {
  const variants = variantsOf(schema);
  const facts = [at];
  const descend = (to: string, part?: Schema | boolean) =>
    typeof part === 'object' && facts.push(...factsOfSchema(to, part, direction, follow));

  for (const variant of variants) {
    if (variant.$ref) facts.push(...follow(at, variant.$ref));
    const values = variant.enum ?? ('const' in variant ? [variant.const] : []);
    facts.push(...values.map((value) => `${at} may be ${JSON.stringify(value)}`));
    for (const [key, field] of Object.entries(variant.properties ?? {})) descend(`${at}.${key}`, field);
    descend(`${at}.*`, variant.additionalProperties);
    descend(`${at}[]`, variant.items);
  }

  const types = [...new Set(variants.flatMap(({ type = [] }) => type))].sort();
  const objects = variants.filter(({ properties }) => properties);
  const required = (objects[0]?.required ?? []).filter((key) =>
    objects.every((object) => object.required?.includes(key)),
  );
  if (direction === 'taken')
    return [
      ...facts,
      ...types.map((type) => `${at} takes ${type}`),
      ...required.map((key) => `${at} requires ${key}`),
    ];
  if (types.length > 0) facts.push(`${at} is ${types.join(' or ')}`);
  return [...facts, ...required.map((key) => `${at}.${key} is always there`)];
}

function variantsOf(schema: Schema): Schema[] {
  return [schema, ...(schema.anyOf ?? schema.oneOf ?? schema.allOf ?? []).flatMap(variantsOf)];
}
