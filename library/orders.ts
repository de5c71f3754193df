/** From a program's options to the orders that client/ takes. */
import { z } from 'zod';
import { agentFileFrom, readAgentFile } from '../client/agent/job-file.js';
import { type AgentOrder, requireWorkspace } from '../client/agent/submit.js';
import type { Order } from '../client/batch/submit.js';
import { parseGiven, readJobFile } from '../client/jobs/job-file.js';
import { parseOptions } from '../client/jobs/options.js';
import { usageError } from '../core/errors.js';
import { KINDS } from '../core/jobs/kinds.js';
import { agentJobLimitsSchema } from '../schema/agent/job-file.js';
import { providerSchema } from '../schema/calls/endpoint.js';
import { limitsSchema } from '../schema/jobs/limits.js';
import { askingSchema, type Options, optionsSchema, readingSchema } from '../schema/jobs/options.js';
import type { JobKind } from '../schema/jobs/status.js';
import { Passed } from './link.js';
import type { Schema } from './schema.js';
import { describe } from './schema.js';
import type { AgentOptions, BatchOptions } from './types.js';

const path = z.string().min(1);
const iterable = z.custom<Iterable<unknown> | AsyncIterable<unknown>>(
  (value) =>
    typeof value === 'object' &&
    value !== null &&
    (Symbol.iterator in value || Symbol.asyncIterator in value),
  'Expected an array or another iterable',
);

const batchShape = {
  ...askingSchema.shape,
  ...readingSchema.shape,
  ...limitsSchema.shape,
  ...optionsSchema.pick({ endpoint: true, notify: true, hooks: true, workspace: true }).shape,
  files: z.union([path, z.array(path).min(1)]).optional(),
  records: iterable.optional(),
  out: path,
  job: path.optional(),
  until: path.optional(),
  signal: z.instanceof(AbortSignal).optional(),
};
const batchSchema = z
  .strictObject(batchShape)
  .refine(({ files, records }) => (files === undefined) !== (records === undefined), 'Give files or records');

const agentSchema = z.looseObject({ workspace: path, new: z.boolean().optional(), job: path.optional() });
const overridesSchema = z.strictObject({
  provider: providerSchema.optional(),
  model: path.optional(),
  branch: z.union([z.boolean(), path]).optional(),
  limits: agentJobLimitsSchema.optional(),
});

function given<T>(options: unknown, schema: z.ZodType<T>, shape: object): T {
  return parseGiven(options, {
    schema,
    homes: { '': { shape } },
    remedy: 'docs/library.md lists the options.',
  });
}

export function limitsFrom(kind: JobKind, limits: object): Options {
  const schema = KINDS[kind].limits;
  return parseOptions(given<object>(limits, schema, schema.shape));
}

export function batchOrder(asked: BatchOptions<unknown>): {
  order: Order;
  warnings: string[];
} {
  const described = asked?.schema === undefined ? undefined : describe(asked.schema, 'The output schema');
  const steps = Array.isArray(asked?.steps) ? asked.steps.map(withJsonSchema) : asked?.steps;
  const parsed = given({ ...asked, schema: described?.jsonSchema, steps }, batchSchema, batchShape);
  const { files = [], records, out, job, until, signal: _signal, ...rest } = parsed;
  const [options, jobFile] = [parseOptions(rest), job === undefined ? null : readJobFile(job)];
  const inputs = records === undefined ? [files].flat() : { source: 'records', items: passing(records) };

  const isChecked = (options.checks ?? jobFile?.options.checks)?.some(({ use }) => use !== undefined);
  const unexpressed = isChecked ? [] : (described?.unexpressed ?? []);
  const warning =
    `The schema demands more of ${unexpressed.join(', ')} than JSON Schema can say. An answer that falls short is ` +
    'kept, and read as "invalid". To have the model try again, give the schema to a custom check.';
  // The program is the whole truth: an option that it no longer gives is not remembered.
  return {
    order: { inputs, out, options, jobFile, until, reset: true, consent: 'all' },
    warnings: unexpressed.length > 0 ? [warning] : [],
  };
}

function withJsonSchema(step: { name?: string; schema?: object }): unknown {
  if (!('~standard' in Object(step?.schema))) return step;
  const { jsonSchema, unexpressed } = describe(step.schema as Schema, `The schema of the step ${step.name}`);
  if (unexpressed.length === 0) return { ...step, schema: jsonSchema };
  throw usageError(
    'bad-schema',
    `The schema of the step ${step.name} demands more of ${unexpressed.join(', ')} than JSON Schema can say.`,
    'Give the step a schema without that, and the whole one to a custom check.',
  );
}

async function* passing(records: Iterable<unknown> | AsyncIterable<unknown>): AsyncGenerator<unknown> {
  try {
    yield* records;
  } catch (cause) {
    throw new Passed('The records could not be read.', { cause });
  }
}

export function agentOrder(asked: AgentOptions, home: string): AgentOrder {
  const { workspace, new: anew, job, ...rest } = given(asked, agentSchema, agentSchema.shape);
  const place = { workspace: requireWorkspace(workspace, home), anew, consent: 'all' } as const;
  if (job === undefined) return { ...place, file: agentFileFrom(rest), options: {} };
  const { limits, branch, ...choice } = given(rest, overridesSchema, overridesSchema.shape);
  return { ...place, branch, file: readAgentFile(job), options: parseOptions({ ...choice, ...limits }) };
}
