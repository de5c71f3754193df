import { z } from 'zod';
import type { AgentKeys, Plan } from '../agent/job-file.js';
import type { Effort } from '../calls/effort.js';
import type { Target } from '../calls/endpoint.js';
import { customNameSchema } from '../jobs/custom.js';
import type { Json } from '../json.js';
import type { ProbePlan } from '../probe/plan.js';

function isPattern(source: string): boolean {
  try {
    return new RegExp(source, 'u') instanceof RegExp;
  } catch {
    return false;
  }
}

/** Conditions that code holds an answer to. */
export const checkSchema = z
  .strictObject({
    field: z
      .string()
      .min(1)
      .optional()
      .describe(
        'A dotted path into a JSON answer; lists are checked item by item. Default: the whole answer.',
      ),
    notBlank: z.boolean().optional(),
    minLength: z.int().min(0).optional().describe('In characters.'),
    maxLength: z.int().min(1).optional().describe('In characters.'),
    maxWords: z.int().min(1).optional(),
    pattern: z.string().refine(isPattern, 'is not a valid regular expression').optional(),
    quoted: z.boolean().optional().describe('Must occur word for word in the record.'),
    allowPlaceholders: z
      .boolean()
      .optional()
      .describe('Accept text such as [Your Name], which otherwise fails.'),
    use: customNameSchema.optional().describe('A custom check, by name. It takes no other key.'),
  })
  .refine(
    (check) => check.use === undefined || Object.keys(check).length === 1,
    'A custom check takes no key but use',
  );

export type Check = z.infer<typeof checkSchema>;
export type JsonSchema = Record<string, Json>;

/** How the answers for the pieces of a long record become one: `join` in code, or `merge` by the model. */
export const COMBINES = ['join', 'merge'] as const;
export type Combine = (typeof COMBINES)[number];

/** The self-contained instructions of a batch. Everything here can change an answer; nothing else can. */
export interface Brief extends Target {
  /**
   * The layout of the window. 2 and 3 are for labels, and ask for the label alone. 3 lists them in the fixed prefix, and
   * the others after the record.
   */
  layout: 1 | 2 | 3;
  model: string;
  effort: Effort;
  /** Standing instructions, in the fixed prefix. */
  text: string;
  /** The template of the instruction that follows each record. */
  prompt: string;
  rules: string[];
  /** The answer is JSON that fits the schema, or one of the labels, or else text. */
  schema: JsonSchema | null;
  labels: string[] | null;
  checks: Check[];
  /** Of the labels that have one. */
  descriptions?: Record<string, string>;
  /** Set when a row is a group, with a line for each member. `cited`: each line begins with an id to cite. */
  members?: 'plain' | 'cited';
  /** It proposes the labels of this step, and runs under that step's limits. */
  labelsFor?: string;
  /** Absent unless the user chose: see `combineOf`. */
  combine?: Combine;
  /** Of a long record, only this many passages are sent: those that match `query`, or else the question. */
  retrieve?: { passages: number; query?: string };
  /** A probe's records are trials, whose windows come from this in place of the text, prompt and rules. */
  probe?: ProbePlan;
  /** Set when each row is given to an agent. */
  agent?: AgentStep;
}

/** `task`, `branch` and `values` are templates of the row. The plan names the values as fields of its item. */
export interface AgentStep {
  plan: Plan;
  options: Pick<AgentKeys, 'effort' | 'notify' | 'hooks'> & AgentKeys['limits'];
  task: string;
  branch: string;
  values: string[];
}
