/** What the HTTP API answers. Each is held to the type that it describes, so a new field must be added here. */
import { z } from 'zod';
import type { AgentStatus } from '../agent/status.js';
import { MODES, type ShipmentStatus } from '../batch/shipment.js';
import type { BatchEstimate, RevisionSummary, Sample } from '../batch/summaries.js';
import { providerSchema } from '../calls/endpoint.js';
import { RESOURCES } from '../calls/rates.js';
import { type Hit, MATCHED, type Shown } from '../jobs/search.js';
import {
  type CheckpointReport,
  JOB_KINDS,
  JOB_STATES,
  type JobStatus,
  RECORD_STATUSES,
  type Result,
  type Spend,
} from '../jobs/status.js';
import type { Json } from '../json.js';

const count = z.int().min(0);
const time = z.iso.datetime();
const text = z.string().nullable();
const json = z.unknown().nonoptional() as z.ZodType<Json>;

const reasonShape = {
  code: z.string().describe('Stable: branch on this.'),
  message: z.string().describe('The cause, for a person.'),
  remedy: z.string().describe('What to do.'),
};

export const errorSchema = z.object({ error: z.object(reasonShape) }).meta({ id: 'Error' });

const countsShape = {
  total: count,
  done: count,
  ok: count,
  duplicate: count,
  empty: count,
  skipped: count,
  failed: count,
};

const reportShape = {
  id: count,
  time,
  ok: z.boolean(),
  verdict: z.string(),
  trigger: z.enum(['start', 'resume', 'audit', 'periodic', 'publish', 'rewrite', 'final', 'verify']),
  turn: count.optional(),
  cursor: count,
  total: count,
  lastLine: text,
  tornBytes: count,
  discrepancies: z.array(
    z.object({
      file: z.string(),
      record: count.nullable(),
      problem: z.string(),
      claimed: z.string(),
      found: z.string(),
    }),
  ),
};

export const reportSchema = z
  .object(reportShape)
  .meta({ id: 'CheckpointReport' }) satisfies z.ZodType<CheckpointReport>;

const agentSchema = z.object({
  phase: z.object({ number: count, of: count, name: z.string() }).nullable(),
  item: z.object({ number: count, of: count }).nullable(),
  listing: z.array(z.string()).optional(),
  stints: count,
  turns: count,
  turnLimit: count,
  minutes: z.number(),
  next: text,
  summary: text,
  checks: z.array(z.object({ name: z.string(), passed: z.boolean(), text: z.string() })),
  held: z
    .object({
      id: z.string(),
      kind: z.enum(['approval', 'unknown']),
      tool: z.string(),
      input: json,
      why: z.string(),
    })
    .nullable()
    .describe('The call that waits to be approved or denied.'),
  questions: z.array(z.object({ id: z.string(), text: z.string(), assumption: text })),
  wakeAt: time.nullable(),
  branch: z.object({ name: z.string(), base: z.string(), commit: z.string().nullable() }).nullable(),
}) satisfies z.ZodType<AgentStatus>;

const spendSchema = z.object({
  dollars: z.number().nullable().describe("Null when the model's price is unknown."),
  assumed: z.number().describe('The part that is the worst case of calls whose outcome is unknown.'),
  calls: count,
  unpricedCalls: count,
  cacheHits: count,
  tokens: z.object({ input: count, cacheWrite: count, cacheRead: count, output: count }),
}) satisfies z.ZodType<Spend>;

const shipmentSchema = z.object({
  id: text,
  state: z.enum(['unconfirmed', 'open', 'cancelling', 'missing']),
  requests: count,
  records: count,
  reserved: z.number(),
  sentAt: time,
}) satisfies z.ZodType<ShipmentStatus>;

export const jobSchema = z
  .object({
    id: z.string(),
    kind: z.enum(JOB_KINDS),
    workflowId: z.string().describe('Its name in Temporal.'),
    state: z.enum(JOB_STATES),
    reason: z.object(reasonShape).nullable().describe('Why it is waiting, paused or halted.'),
    settled: z.boolean().describe('False until calls in flight have landed and the folder shows this state.'),
    ...countsShape,
    cursor: count.describe('How many records are on disk.'),
    out: z.string().describe('The output folder or the workspace.'),
    revision: count,
    provider: providerSchema,
    model: z.string(),
    endpoint: z.string(),
    mode: z.enum(MODES),
    concurrency: z.number(),
    throttle: z
      .object({
        limit: z.enum([...RESOURCES, 'refusals', 'budget']),
        owner: z.enum(['account', 'job']),
        perMinute: z.number().nullable(),
      })
      .nullable(),
    shipments: z.array(shipmentSchema),
    spend: spendSchema,
    budget: z.number().nullable(),
    groups: z.object(countsShape).nullable(),
    pass: z.object({ kind: z.enum(['retry', 'groups', 'step']), ...countsShape }).nullable(),
    steps: z
      .array(
        z.object({
          name: z.string(),
          model: z.string(),
          state: z.enum(['waiting', 'running', 'done']),
          ...countsShape,
        }),
      )
      .nullable(),
    rate: z.number().nullable().describe('Records a second, recently.'),
    secondsLeft: z.number().nullable(),
    checkpoint: z.union([reportSchema, z.null()]),
    agent: agentSchema.nullable().describe('For an agent job, whose counts are of phases.'),
    createdAt: time,
  })
  .meta({ id: 'Job' }) satisfies z.ZodType<JobStatus>;

export const submissionSchema = z
  .object({ job: jobSchema, warnings: z.array(z.string()) })
  .meta({ id: 'Submission' });

export const jobPageSchema = z
  .object({ jobs: z.array(jobSchema), next: text.describe('The `from` of the next page, or null.') })
  .meta({ id: 'JobPage' });

const marksShape = {
  corrected: z.literal(true).optional().describe('A person wrote the answer.'),
  earlierBrief: z
    .literal(true)
    .optional()
    .describe('It has left the input, and keeps the answer to an earlier brief.'),
};

const resultSchema = z
  .object({
    index: count,
    id: text,
    source: z.string(),
    status: z.enum(RECORD_STATUSES),
    from: z.array(count).optional().describe('The rows of the step before that it came from.'),
    item: json.optional().describe('After `each`.'),
    retrieved: z
      .array(z.tuple([count, count]))
      .optional()
      .describe('With `retrieve`: the offsets of the parts that were sent.'),
    key: json.optional().describe('After `by`, as are `count` and `failed`.'),
    count: count.optional(),
    failed: count.optional(),
    input: z
      .object({ text: z.string(), fields: z.record(z.string(), json) })
      .optional()
      .describe('Only with `input=true`.'),
    output: json,
    duplicateOf: count.nullable(),
    error: text,
    ...marksShape,
  })
  .meta({ id: 'Result' }) satisfies z.ZodType<Result>;

export const resultPageSchema = z
  .object({
    revision: count,
    total: count,
    results: z.array(resultSchema),
    next: count.nullable().describe('The `from` of the next page, or null after the last record.'),
  })
  .meta({ id: 'ResultPage' });

const segments = z.array(z.object({ text: z.string(), match: z.boolean() }));

const headingShape = {
  kind: z.enum(['record', 'group']),
  job: z.string(),
  folder: text.describe("The job's output folder. Null for a sample."),
  step: text,
  index: count,
  source: z.string(),
  conversation: text,
  title: text,
  summary: json,
};

const messageShape = {
  id: text,
  role: text,
  time: text,
  status: z.enum([...RECORD_STATUSES, 'pending']),
  ...marksShape,
};

const hitSchema = z
  .object({
    ...headingShape,
    ...messageShape,
    rank: z.number().describe('Comparable only within one search.'),
    matched: z
      .enum(MATCHED)
      .describe('It has all the words, some, or only their meaning, or follows a message that has some.'),
    highlights: z.object({ title: segments, summary: segments, text: segments }),
  })
  .meta({ id: 'Hit' }) satisfies z.ZodType<Hit>;

export const hitsSchema = z
  .object({
    hits: z.array(hitSchema),
    spellings: z.array(z.string()).describe("With no hits: words that are spelt nearly like the query's."),
    unembedded: count.describe(
      'With `similar`: records that were matched only by words, since they await embedding.',
    ),
  })
  .meta({ id: 'Hits' });

export const shownSchema = z
  .object({
    ...headingShape,
    records: z.array(z.object({ index: count, ...messageShape, text: z.string(), summary: json })),
    previous: count.nullable().describe('The nearest earlier record that is left out.'),
    next: count.nullable().describe('The nearest later one.'),
  })
  .meta({ id: 'Shown' }) satisfies z.ZodType<Shown>;

export const estimateSchema = z
  .object({
    records: count,
    answered: count.describe('Those that the ledger can answer for nothing.'),
    calls: z.number(),
    inputTokens: z.number(),
    outputTokens: z.number(),
    dollars: z.number().nullable().describe("Null when the model's price is unknown."),
    seconds: z.number().nullable().describe('Null in batch mode.'),
    unknown: z.string().optional().describe('In a job with steps: what had to be assumed.'),
    cheaper: z
      .object({ batch: z.number().optional(), pack: z.number().optional() })
      .optional()
      .describe('The dollars in batch mode, and in packs of 20, where that is much less.'),
    warnings: z.array(z.string()),
  })
  .meta({ id: 'Estimate' }) satisfies z.ZodType<BatchEstimate>;

const sampleRows = z.array(
  z
    .object({
      index: count,
      id: text,
      text: z.string(),
      status: z.enum([...RECORD_STATUSES, 'pending']),
      output: json,
      error: text,
      previous: json,
      previousCorrected: z.boolean(),
    })
    .meta({ id: 'SampleRow' }),
);

export const sampleSchema = z
  .object({
    records: sampleRows.describe("The last step's."),
    rows: z.record(z.string(), sampleRows).optional().describe("Each step's, by its name."),
  })
  .meta({ id: 'Sample' }) satisfies z.ZodType<Sample>;

const revisionSchema = z.object({
  number: count,
  createdAt: time,
  model: z.string(),
  ...countsShape,
  changes: z.object({ added: count, changed: count, removed: count }).nullable(),
}) satisfies z.ZodType<RevisionSummary>;

export const revisionsSchema = z.object({ revisions: z.array(revisionSchema) }).meta({ id: 'Revisions' });

export const deletionSchema = z
  .object({ job: z.string(), warnings: z.array(z.string()) })
  .meta({ id: 'Deletion' });
