import { z } from 'zod';

/** The tasks whose score depends on what the model reads at a depth. Only they decide the safe length. */
export const READING_TASKS = ['needle', 'distractors', 'chain', 'indirect'] as const;
export const PROBE_TASKS = [...READING_TASKS, 'prohibition', 'restated', 'aggregate', 'control'] as const;
export type ProbeTask = (typeof PROBE_TASKS)[number];

const ascending = (values: number[]): number[] => [...new Set(values)].sort((a, b) => a - b);

/** Two spellings of a grid parse to the same value, and so name the same probe. */
export const gridSchema = z.strictObject({
  tasks: z
    .array(z.enum(PROBE_TASKS, `choose from ${PROBE_TASKS.join(', ')}`))
    .min(1)
    .transform((tasks) => PROBE_TASKS.filter((task) => tasks.includes(task)))
    .default([...PROBE_TASKS]),
  /** Input tokens of the whole window. */
  lengths: z
    .array(z.int().min(500, 'the shortest is 500 tokens').max(2_000_000, 'the longest is 2000000 tokens'))
    .min(1)
    .transform(ascending)
    .default([5000, 50_000, 100_000]),
  /** Percent of the way through the document. */
  depths: z
    .array(z.number().min(0).max(100, 'a depth is a percentage, from 0 to 100'))
    .min(1)
    .transform(ascending)
    .default([0, 50, 100]),
  /** Six is the fewest with which a perfect score on the reading tasks is surely above 85%. */
  trials: z.int().min(1).max(1000).default(6),
  seed: z.int().min(0).default(1),
});

export type Grid = z.infer<typeof gridSchema>;

export interface ProbePlan extends Grid {
  /** The hash, in hex, of the block that holds the user's documents. Null for generated filler. */
  filler: string | null;
}

/** The control plants nothing and `aggregate` plants throughout, so they have no depth. */
export type Place = { task: ProbeTask; length: number; depth: number | null };

/** One call: a record of the probe. `number` counts the trials of its cell, from 0. */
export type Trial = Place & { number: number };

/** A trial's answer in the ledger. `cut-off` is wrong too, but had reached the output limit. */
export type Graded =
  | { verdict: 'too-long' }
  | { verdict: 'correct' | 'wrong' | 'cut-off'; expected: string; reply: string; inputTokens: number | null };
