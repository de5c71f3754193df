import type { ErrorObject } from 'ajv';
import type { JsonSchema } from '../../schema/batch/brief.js';
import type { Json } from '../../schema/json.js';
import { messageOf, usageError } from '../errors.js';
import { TOO_SLOW, withTimeLimit } from '../time-limit.js';

export type Judged = { output: Json } | { error: string };

/** How long a job's own patterns may take over one answer. */
export const PATTERN_MILLISECONDS = 200;

/**
 * Validates a value against a JSON Schema. Servers may ignore the schema that they are sent, so we always do.
 * The answer for a piece of a record may lack any single value, so only its lists are validated.
 */
export async function compileSchema(schema: JsonSchema, isPiece = false): Promise<(value: Json) => Judged> {
  const { $schema: dialect, ...rest } = schema;
  // Once bundled, a CommonJS module that is imported on demand has only its default export.
  const [draft7, draft2020, formats] = await Promise.all([
    import('ajv'),
    import('ajv/dist/2020.js'),
    import('ajv-formats'),
  ]);
  // Strictness about keywords turns a misspelt one into an error instead of a check that never runs.
  const options = {
    allErrors: true,
    verbose: isPiece,
    strictSchema: true,
    strictTypes: false,
    strictTuples: false,
    logger: false,
  } as const;
  const ajv = /draft-0\d/.test(String(dialect))
    ? new draft7.default.Ajv(options)
    : new draft2020.default.Ajv2020(options);
  formats.default.default(ajv);
  try {
    // Ajv would answer with a promise, which passes every value and, once rejected, ends the process.
    if (rest.$async) throw new Error('unknown keyword: "$async"');
    const validate = ajv.compile(rest);
    const judge = (value: Json): Judged => {
      if (validate(value)) return { output: value };
      const output = (validate.errors ?? []).reduce(matchCase, structuredClone(value));
      const error = validate(output)
        ? undefined
        : validate.errors?.find((each) => !isPiece || appliesToPiece(each));
      return error === undefined ? { output } : { error: explain(error) };
    };
    // The time limit starts a thread for each answer, so it is skipped for schemas without patterns.
    if (!/"(?:pattern|patternProperties|format)":/.test(JSON.stringify(rest))) return judge;
    return (value) => {
      const judged = withTimeLimit(PATTERN_MILLISECONDS, () => judge(value));
      return judged === TOO_SLOW
        ? { error: 'the answer could not be checked, since a pattern in the schema takes too long on it' }
        : judged;
    };
  } catch (error) {
    throw usageError(
      'bad-schema',
      `The output schema is not valid JSON Schema: ${messageOf(error)}`,
      'Correct `schema` in the job file.',
    );
  }
}

function appliesToPiece({ instancePath, keyword, params, data, parentSchema }: ErrorObject): boolean {
  if (/\/\d+(\/|$)/.test(instancePath) || keyword === 'additionalProperties') return true;
  if (keyword === 'required') return parentSchema?.properties?.[params.missingProperty]?.type === 'array';
  return keyword === 'type' && data !== null && /array|object/.test(String(params.type));
}

/** Models drift in how they capitalise an enum's values, even when the server enforces the schema. */
function matchCase(root: Json, { keyword, instancePath, params }: ErrorObject): Json {
  if (keyword !== 'enum') return root;
  const fix = (node: Json, [step, ...rest]: string[]): Json => {
    if (step === undefined) {
      const same = (params.allowedValues as Json[]).filter(
        (allowed) =>
          typeof allowed === 'string' &&
          typeof node === 'string' &&
          allowed.toLowerCase() === node.toLowerCase(),
      );
      return same.length === 1 ? (same[0] as Json) : node;
    }
    const parent = node as Record<string, Json>;
    parent[step] = fix(parent[step] as Json, rest);
    return node;
  };
  return fix(root, stepsOf(instancePath));
}

function stepsOf(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function explain(error: ErrorObject): string {
  const where = stepsOf(error.instancePath).join('.') || 'the answer';
  const detail = error.params.allowedValues ?? error.params.additionalProperty;
  return `${where} ${error.message ?? 'does not fit the schema'}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
}
