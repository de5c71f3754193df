/** A caller's zod schema, reached through the Standard Schema interface so that it may come from any copy of zod. */

import { messageOf, usageError } from '../core/errors.js';
import type { JsonSchema } from '../schema/batch/brief.js';

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Validated<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A schema of zod 4.2 or later. `Output` is what it parses to, after any transforms. */
export interface Schema<Output = unknown> {
  readonly '~standard': {
    readonly types?: { readonly output: Output } | undefined;
    readonly validate: (value: unknown) => Validated<unknown> | Promise<Validated<unknown>>;
    readonly jsonSchema: {
      readonly input: (options: {
        target: 'draft-2020-12';
        libraryOptions?: Record<string, unknown>;
      }) => Record<string, unknown>;
    };
  };
}

interface ZodNode {
  _zod: { def: ZodDefinition };
}

interface ZodDefinition {
  type?: string;
  check?: string;
  pattern?: RegExp;
  checks?: ZodNode[];
  out?: ZodNode;
}

/** Zod has more, such as `cuid2`, and gives each of those a pattern too. */
const STANDARD_FORMATS = /^(date|time|date-time|duration|email|hostname|uri|uuid|ipv4|ipv6)$/;

interface Described {
  /** Of the input side, since that is what a model writes. */
  jsonSchema: JsonSchema;
  /** Where the zod schema can refuse what the JSON Schema allows. */
  unexpressed: string[];
}

export function describe(schema: Schema, what: string): Described {
  const convert = (schema as Partial<Schema> | null)?.['~standard']?.jsonSchema?.input;
  if (typeof convert !== 'function') {
    const remedy = 'Give a schema of zod 4.2 or later. One of zod/mini cannot describe itself.';
    throw usageError('bad-schema', `${what} is not a zod schema.`, remedy);
  }
  const unexpressed = new Set<string>();
  function override(node: { zodSchema: ZodNode; jsonSchema: JsonSchema; path: PropertyKey[] }): void {
    if (!loosen(node.zodSchema._zod.def, node.jsonSchema)) return;
    const fields = node.path.filter((_, at) => node.path[at - 1] === 'properties');
    unexpressed.add(fields.join('.') || 'the whole answer');
  }
  try {
    const { $schema: _, ...described } = convert({ target: 'draft-2020-12', libraryOptions: { override } });
    return { jsonSchema: JSON.parse(JSON.stringify(described)), unexpressed: [...unexpressed].sort() };
  } catch (error) {
    throw usageError(
      'bad-schema',
      `${what} does not describe JSON: ${messageOf(error)}.`,
      'Describe what the model writes, and transform it: z.iso.date().transform((day) => new Date(day)).',
    );
  }
}

/** Takes out what would make the JSON Schema refuse more than zod does. True if zod then refuses more. */
function loosen(definition: ZodDefinition, node: JsonSchema): boolean {
  if (typeof node.format === 'string' && !STANDARD_FORMATS.test(node.format)) delete node.format;
  const checks = [definition, ...(definition.checks ?? []).map((check) => check._zod.def)];
  const altered = checks.flatMap(({ pattern }) =>
    pattern && !keepsMeaning(pattern) ? [pattern.source] : [],
  );
  for (const holder of [node, ...(Array.isArray(node.allOf) ? (node.allOf as JsonSchema[]) : [])])
    if (altered.includes(String(holder.pattern))) delete holder.pattern;
  const isPiped = definition.out !== undefined && definition.out._zod.def.type !== 'transform';
  return isPiped || altered.length > 0 || checks.some(({ check }) => check === 'custom');
}

/** A pattern of JSON Schema has the flag `u` and no other. */
function keepsMeaning({ source, flags }: RegExp): boolean {
  try {
    return !/[imsv]/.test(flags) && new RegExp(source, 'u') instanceof RegExp;
  } catch {
    return false;
  }
}

/** What a transform or a refinement throws is thrown. */
export async function parse<Output>(
  schema: Schema<Output>,
  value: unknown,
): Promise<{ value: Output } | { error: string }> {
  const validated = await schema['~standard'].validate(value);
  if (validated.issues === undefined) return { value: validated.value as Output };
  const problems = validated.issues.map(({ path = [], message }) => {
    const field = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
    return field === '' ? message : `${field}: ${message}`;
  });
  return { error: problems.join('; ') };
}
