import { z } from 'zod';
import { agentKeysSchema } from '../agent/job-file.js';
import { agentLimitsSchema } from '../agent/limits.js';
import { COMBINES, checkSchema } from '../batch/brief.js';
import { EFFORTS } from '../calls/effort.js';
import { providerSchema } from '../calls/endpoint.js';
import { hooksSchema } from './custom.js';
import { limitsSchema } from './limits.js';
import { notifySchema } from './notify.js';

const name = z.string().min(1);

/** How the input files are read. */
export const readingSchema = z.strictObject({
  textField: name.optional(),
  idField: name.optional(),
  sheet: name.optional(),
  encoding: name.optional(),
  query: name.optional(),
  headerRows: z.int().min(0).max(20).optional(),
  include: z.array(name).optional(),
  perPage: z.boolean().optional(),
  skipBad: z.boolean().optional(),
  perLine: z.boolean().optional(),
  tools: z.boolean().optional(),
  subagents: z.boolean().optional(),
  branches: z.boolean().optional(),
});

const label = z.string().trim().min(1);

const differ = (labels: string[]): boolean =>
  new Set(labels.map((each) => each.toLowerCase())).size === labels.length;

export const labelsSchema = z.union([
  z.array(label).min(2).refine(differ, 'must differ'),
  z
    .strictObject({ discover: z.int().min(2).max(100) })
    .describe('Propose this many from a sample, and add `other`.'),
  z
    .record(label, z.string().nullable())
    .refine(
      (labels) => Object.keys(labels).length >= 2 && differ(Object.keys(labels)),
      'must be two or more, which differ',
    )
    .describe('Each label with its description.'),
]);

const passages = z.int().min(1).max(200);

/** What one step asks of the model. */
export const briefKeysSchema = z.strictObject({
  provider: providerSchema.optional(),
  model: name.optional(),
  brief: z.string().optional(),
  prompt: z.string().regex(/\S/, 'must not be blank').optional(),
  rules: z.array(name).optional(),
  schema: z.record(z.string(), z.json()).optional(),
  labels: labelsSchema.optional(),
  checks: z.array(checkSchema).optional(),
  effort: z.enum(EFFORTS).optional(),
  /** How the answers for the pieces of a long record become one. */
  combine: z.enum(COMBINES).optional(),
  retrieve: z
    .union([
      z.boolean(),
      passages,
      name,
      z.strictObject({ query: name.optional(), passages: passages.optional() }),
    ])
    .optional()
    .describe(
      'Send only the passages of a long record that bear on the question: true, how many, or what to look for.',
    ),
});

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);

export const stepSchema = z.strictObject({
  name: z
    .string()
    .regex(/^[A-Za-z][\w-]{0,39}$/, 'must be a letter, then up to 39 letters, digits, _ or -')
    .describe("Names the step's file, and its answer in later steps."),
  where: z
    .record(name, z.union([scalar, z.array(scalar).min(1)]))
    .optional()
    .describe('Only the rows in which each of these has the value, or one of the values.'),
  each: name.optional().describe('A list. The step has a row for each element, as `item`.'),
  by: name.optional().describe('The step has a row for each value of this. `all` makes one row.'),
  cite: z
    .boolean()
    .optional()
    .describe('With `by`: each claim carries the ids of members, which code checks.'),
  ...briefKeysSchema.shape,
  agent: agentKeysSchema
    .optional()
    .describe(
      "Runs an agent for each row, on a branch of its own. It takes the keys of an agent's job file.",
    ),
  limits: limitsSchema
    .pick({
      concurrency: true,
      maxTokens: true,
      windowTokens: true,
      pack: true,
      mode: true,
      attempts: true,
      fallbackModel: true,
    })
    .optional()
    .describe(
      "In place of the job's. `concurrency` is only for agents. The other limits are for the whole job.",
    ),
});
export type StepOptions = z.infer<typeof stepSchema>;

/** What is asked of the model. */
export const askingSchema = z.strictObject({
  ...briefKeysSchema.shape,
  /** How many earlier messages each record is shown with. */
  context: z.int().min(0).max(20).optional(),
  groupBy: name.optional(),
  /** False for no group summaries and no index.md. */
  index: z.boolean().optional(),
  steps: z.array(stepSchema).min(1).max(50).optional(),
});

/** What a job's folder remembers: an option left out keeps its last value. */
export const optionsSchema = z.strictObject({
  endpoint: name.optional(),
  /** Set by Stint: where the steps that name another provider go, and whether they wait for a key. */
  stepEndpoints: z
    .partialRecord(providerSchema, z.object({ endpoint: name, needsKey: z.boolean() }))
    .optional(),
  /** Set by Stint at each revision, and in force while the user has chosen no budget. */
  defaultBudget: z.number().optional(),
  /** Set by Stint: an agent's window while the user has chosen none. */
  defaultWindowTokens: z.int().optional(),
  /** Set by Stint: the PATH of the terminal that started an agent, so that its commands find the same programs. */
  path: z.string().optional(),
  /** Set by Stint: what the last run read, and from which folder. It holds no password. */
  lastInput: z.object({ inputs: z.array(z.string()), cwd: z.string() }).optional(),
  /** Set by Stint: the default window of each agent step. */
  agentWindows: z.record(name, z.int()).optional(),
  /** The folder that a step's agents work on branches of, and, set by Stint, its repository at the last submission. */
  workspace: name.optional(),
  repository: z.object({ top: name, objects: name, head: name }).optional(),
  ...askingSchema.shape,
  ...readingSchema.shape,
  ...limitsSchema.shape,
  ...agentLimitsSchema.shape,
  notify: notifySchema.optional(),
  hooks: hooksSchema.optional(),
});

export type Reading = z.infer<typeof readingSchema>;
export type Options = z.infer<typeof optionsSchema>;

type Defaulted = 'concurrency' | 'timeout' | 'maxTokens' | 'windowTokens' | 'pack' | 'attempts';

/** The limits in force. */
export type Limits = Omit<z.infer<typeof limitsSchema>, 'budget'> &
  Required<Pick<Options, Defaulted>> & {
    /** Whether an answer that is cut off at `maxTokens` may be asked for with more. */
    mayRaiseMaxTokens: boolean;
    budget: number | undefined;
    /** Only a budget that the user chose forbids a model with no price. */
    chosenBudget: boolean;
  };

/** A probe's trial is one real-time call, of the size that it is meant to have. */
export const probeLimitsSchema = limitsSchema.omit({
  windowTokens: true,
  pack: true,
  mode: true,
  attempts: true,
  fallbackModel: true,
});
