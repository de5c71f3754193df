/**
 * What a caller of the HTTP API may say. Settings are picked by name, so that one added to job files, which may
 * run a command or call a URL, does not reach callers unless it is added here too.
 */
import { z } from 'zod';
import { agentLimitsSchema } from '../agent/limits.js';
import { checkSchema } from '../batch/brief.js';
import { limitsSchema } from '../jobs/limits.js';
import { askingSchema, readingSchema, stepSchema } from '../jobs/options.js';

const { use: _custom, ...builtInCheck } = checkSchema.shape;

/** As in a job file, but with no custom check. */
const answerShape = {
  schema: z.record(z.string(), z.unknown()).optional().describe('A JSON Schema that each answer must fit.'),
  checks: z.array(z.strictObject(builtInCheck)).optional(),
};

const BRIEF_KEYS = {
  provider: true,
  model: true,
  brief: true,
  prompt: true,
  rules: true,
  labels: true,
  effort: true,
  combine: true,
  retrieve: true,
} as const;

const stepShape = stepSchema.pick({
  name: true,
  where: true,
  each: true,
  by: true,
  cite: true,
  ...BRIEF_KEYS,
  limits: true,
}).shape;

export const settingsSchema = z
  .strictObject({
    kind: z.literal('batch').optional(),
    ...askingSchema.pick({ ...BRIEF_KEYS, context: true, groupBy: true, index: true }).shape,
    ...answerShape,
    steps: z
      .array(z.strictObject({ ...stepShape, ...answerShape }))
      .min(1)
      .max(50)
      .optional(),
    until: z.string().min(1).optional().describe('The last step to run.'),
    sample: z
      .int()
      .min(1)
      .max(100_000)
      .optional()
      .describe('Answer only this many records, and publish nothing.'),
    input: readingSchema.omit({ query: true }).optional(),
    limits: limitsSchema.optional(),
  })
  .meta({
    id: 'BatchSettings',
    description: "A batch's job file, without `notify`, `hooks` or custom checks.",
  });

export const recordsRequestSchema = z
  .strictObject({
    ...settingsSchema.shape,
    records: z
      .array(z.union([z.string(), z.record(z.string(), z.unknown())]))
      .min(1)
      .describe('Read as the lines of a JSONL file are.'),
  })
  .meta({
    id: 'RecordsRequest',
    examples: [{ model: 'extractive', records: [{ id: 'a1', text: 'The parcel left the depot late.' }] }],
  });

export const pathsRequestSchema = z
  .strictObject({
    ...settingsSchema.shape,
    paths: z
      .array(z.string().min(1).max(4096))
      .min(1)
      .max(1000)
      .describe("Files, folders or globs, relative to the server's `--root`."),
  })
  .meta({ id: 'PathsRequest' });

export const agentRequestSchema = z
  .strictObject({
    kind: z.literal('agent').optional(),
    agent: z.string().min(1).describe("The name of a folder in the server's `--agents`."),
  })
  .meta({ id: 'AgentRequest' });

export type BatchSettings = z.infer<typeof settingsSchema>;
export type JobRequest = z.infer<
  typeof recordsRequestSchema | typeof pathsRequestSchema | typeof agentRequestSchema
>;

const anyLimits = z.strictObject({ ...limitsSchema.shape, ...agentLimitsSchema.shape });

export const resumeRequestSchema = z
  .strictObject({ limits: anyLimits.optional().describe('Limits to change as the job goes on.') })
  .meta({ id: 'ResumeRequest' });

export const limitChangesSchema = z
  .strictObject(
    Object.fromEntries(Object.entries(anyLimits.shape).map(([name, limit]) => [name, limit.nullable()])),
  )
  .meta({ id: 'LimitChanges', description: 'Null removes a limit, or restores its default.' });

export const limitsShownSchema = z
  .object({ ...anyLimits.shape, budget: z.number().positive().optional() })
  .meta({
    id: 'Limits',
    description: 'The limits that have been set, and the budget in force. The rest have their defaults.',
  });

export const repairRequestSchema = z
  .strictObject({
    accept: z
      .boolean()
      .optional()
      .describe('Keep the answers that were edited in results.jsonl, or the changes to a workspace.'),
  })
  .meta({ id: 'RepairRequest' });

const call = z.string().min(1).describe('The id of the call that you have seen, from `agent.held`.');

export const approvalSchema = z.strictObject({ call }).meta({ id: 'Approval' });

const words = z.string().max(2000);

export const denialSchema = z
  .strictObject({ call, reason: words.optional().describe('The agent is told this.') })
  .meta({ id: 'Denial' });

/** The question must be named, so that a caller cannot give a registered agent orders that it did not ask for. */
export const tellRequestSchema = z
  .strictObject({
    question: z.string().min(1).describe('The id of an open question, from `agent.questions`.'),
    text: words.regex(/\S/, 'must not be blank').describe('The answer, which becomes a rule.'),
  })
  .meta({ id: 'TellRequest' });
