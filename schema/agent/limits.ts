import { z } from 'zod';

/** The limits that only an agent has. It shares the rest with a batch. */
export const agentLimitsSchema = z.strictObject({
  turns: z.int().min(1).optional().describe('Model calls, after which the job ends. Default: 2,000.'),
  minutes: z
    .number()
    .positive()
    .optional()
    .describe('Time spent in calls, tools and waits, after which the job ends. Default: 1,440.'),
  stintTurns: z.int().min(3).max(500).optional().describe('The most turns in a stint. Default: 40.'),
  noteTokens: z.int().min(100).optional().describe('The size of the note. Default: an eighth of the window.'),
  idleStints: z
    .int()
    .min(1)
    .optional()
    .describe('Stints in a row without verified progress, after which the job pauses. Default: 4.'),
});

export type Given = z.infer<typeof agentLimitsSchema> & { windowTokens?: number };
export type AgentLimits = Required<Given>;
