/** What `stint eval` is asked, and what it finds. */
import { z } from 'zod';
import type { Json } from '../json.js';

const count = z.int().min(0);
const json = z.unknown().nonoptional() as z.ZodType<Json>;
const row = { index: count, id: z.string().nullable(), text: z.string() };

export interface EvalRequest {
  /** The column with the right answers. For a JSON answer, several, each as `column` or `field=column`. */
  truth?: string | readonly string[];
  /** A review sheet that a person has filled in, in place of `truth`. */
  from?: string;
  /** Another job, another revision, or both. */
  against?: { job?: string; revision?: number };
  /** The last, unless given. */
  step?: string;
  /** The latest, unless given. */
  revision?: number;
}

const scoreShape = {
  total: count.describe('The rows that have a truth. Failed ones count as wrong.'),
  correct: count,
  accuracy: z.number().nullable().describe('Null without a truth.'),
  interval: z.tuple([z.number(), z.number()]).nullable().describe("Wilson's, at 95%."),
  labels: z.array(
    z.object({
      label: z.string(),
      support: count.describe('The rows whose truth it is.'),
      answered: count.describe('The rows that were given it.'),
      correct: count,
      precision: z.number().nullable(),
      recall: z.number().nullable(),
    }),
  ),
  confusions: z
    .array(z.object({ truth: json, answer: json, count, examples: z.array(z.object(row)) }))
    .describe('The commonest first. The answer of a failed row is null.'),
};
const scoreSchema = z.object(scoreShape);

const sideSchema = z.object({
  job: z.string(),
  revision: count,
  model: z.string(),
  accuracy: z.number().nullable(),
  dollars: z.number().nullable().describe('What the answers to the shared rows cost, whichever job paid.'),
});

const comparisonSchema = z.object({
  shared: count.describe('The rows that both have finished.'),
  agreed: count,
  agreement: z.number(),
  better: count.nullable().describe('Right here and wrong in the other. Null without a truth.'),
  worse: count.nullable(),
  p: z.number().nullable().describe("McNemar's exact test, two-sided."),
  own: sideSchema,
  other: sideSchema,
  differences: z
    .array(z.object({ ...row, answer: json, other: json, truth: json.optional() }))
    .describe('The first 1,000.'),
});

export const evaluationSchema = z.object({
  job: z.string(),
  revision: count,
  step: z.string().nullable(),
  ...scoreShape,
  failed: count,
  fields: z.array(z.object({ field: z.string(), ...scoreShape })).describe('For a JSON answer.'),
  against: comparisonSchema.nullable(),
  warnings: z.array(z.string()),
});

export type Score = z.infer<typeof scoreSchema>;
export type Comparison = z.infer<typeof comparisonSchema>;
export type Evaluation = z.infer<typeof evaluationSchema>;
export type Example = Score['confusions'][number]['examples'][number];
