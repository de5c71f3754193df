import { z } from 'zod';
import { EFFORTS } from '../calls/effort.js';
import { providerSchema } from '../calls/endpoint.js';
import { hooksSchema } from '../jobs/custom.js';
import { limitsSchema } from '../jobs/limits.js';
import { notifySchema } from '../jobs/notify.js';
import { checkSchema } from './checks.js';
import { agentLimitsSchema } from './limits.js';
import { globSchema, oneOrMore, ruleSchema } from './rules.js';
import { mcpSchema, sandboxSchema, snapshotsSchema, toolNamesSchema } from './tools.js';

const words = z.string().trim().min(1);
const context = oneOrMore(globSchema);
const checks = z.array(checkSchema);

const phaseSchema = z.strictObject({
  name: words.optional(),
  brief: words.describe("This phase's task. It follows the job's brief."),
  rules: z.array(ruleSchema).default([]).describe("In force beside the job's."),
  tools: toolNamesSchema.optional().describe("In place of the job's."),
  checks: checks.default([]).describe('They decide when the phase, or each item, is done.'),
  context: context.default([]).describe("Files loaded beside the job's."),
  each: globSchema
    .optional()
    .describe(
      'A file of items (JSON, JSONL, YAML, Markdown sections or list entries, or lines). The phase runs once for each.',
    ),
});
export type Phase = z.infer<typeof phaseSchema>;

const planShape = {
  brief: words.optional().describe('The task, whole. With phases: what they all share.'),
  rules: z.array(ruleSchema).default([]).describe('In every window, word for word.'),
  tools: toolNamesSchema.optional(),
  checks,
  context: context
    .optional()
    .describe(
      'Files loaded into every stint. Default: AGENTS.md and CLAUDE.md, with their imports, and skills.',
    ),
  phases: z.array(phaseSchema).min(1).optional(),
  setup: words.optional().describe('A command that runs once, before the first paid call.'),
  mcp: mcpSchema.default({}),
  index: words
    .optional()
    .describe("A batch's output folder or id. The agent gets the read-only tools of `stint mcp` for it."),
  sandbox: sandboxSchema.prefault({}),
  snapshots: snapshotsSchema.optional(),
  secrets: oneOrMore(words)
    .optional()
    .describe('More files to keep from the model, as .gitignore lines. `!.env` opens one of the usual ones.'),
  questions: z
    .enum(['wait', 'assume'])
    .default('wait')
    .describe('`wait`: the agent may stop for an answer. `assume`: it must go on under an assumption.'),
};

/** What the agent is to do. */
export type Plan = z.infer<z.ZodObject<typeof planShape>> & {
  /** In a fleet: the values of the agent's row, which the plan names as fields of its item. */
  rowValues?: Record<string, string>;
};

const sharedLimits = limitsSchema.pick({
  budget: true,
  windowTokens: true,
  maxTokens: true,
  timeout: true,
  requestsPerMinute: true,
  inputTokensPerMinute: true,
  outputTokensPerMinute: true,
  prices: true,
});

/** Every limit that an agent job can have. */
export const agentJobLimitsSchema = z.strictObject({ ...sharedLimits.shape, ...agentLimitsSchema.shape });

export const agentKeysSchema = z.strictObject({
  provider: providerSchema.optional(),
  model: words.optional(),
  effort: z.enum(EFFORTS).optional().describe('How much the model thinks. Default: medium.'),
  branch: z
    .union([z.boolean(), words])
    .optional()
    .describe('Work in a worktree, and commit to this branch. `true`: Stint names it.'),
  ...planShape,
  checks: z
    .union([checks, z.literal('none')])
    .default([])
    .describe("They decide when the job is done. `none`: the agent's word does."),
  limits: agentJobLimitsSchema.optional(),
  notify: notifySchema.optional(),
  hooks: hooksSchema.optional(),
});

export const agentFileSchema = z
  .strictObject({ $schema: z.string().optional(), kind: z.literal('agent'), ...agentKeysSchema.shape })
  .refine((file) => file.brief !== undefined || file.phases !== undefined, {
    path: ['brief'],
    message: 'Give a brief, or phases',
  })
  .meta({ title: 'Stint agent job file' });

/** For editors. `npm run schema` writes it to docs/agent.schema.json. */
export function agentFileJsonSchema(): string {
  return `${JSON.stringify(z.toJSONSchema(agentFileSchema, { io: 'input', target: 'draft-7' }), null, 2)}\n`;
}

export type AgentKeys = z.infer<typeof agentKeysSchema>;
