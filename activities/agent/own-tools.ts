/** The tools that every agent has. They act on the ledger, and so exactly once. */
import { z } from 'zod';
import type { Plan } from '../../schema/agent/job-file.js';
import { draftSchema } from '../../schema/agent/note.js';
import { recallSchema } from './restart-test.js';
import type { ToolDefinition } from './workspace/index.js';

const words = z.string().trim().min(1).max(600);

export const OWN_INPUTS = {
  note: z.strictObject({
    entries: z.array(draftSchema).max(30).default([]),
    next: words.optional().describe('The next step, in a sentence.'),
  }),
  recall: recallSchema,
  output: z.strictObject({
    handle: z.string(),
    from: z.int().min(1).optional().describe('The first line.'),
    to: z.int().min(1).optional(),
    pattern: z.string().optional().describe('A regular expression to search for instead.'),
  }),
  ask: z.strictObject({ question: words, assumption: words.optional() }),
  wait: z.strictObject({ seconds: z.number().positive().max(2_592_000) }),
  finish: z.strictObject({ summary: z.string().default('') }),
};
export type OwnTool = keyof typeof OWN_INPUTS;
export type InputOf<Name extends OwnTool> = z.infer<(typeof OWN_INPUTS)[Name]>;

export function isOwnTool(name: string): name is OwnTool {
  return Object.hasOwn(OWN_INPUTS, name);
}

export function ownTools({ questions }: Plan): Omit<ToolDefinition, 'effect'>[] {
  const descriptions: Record<OwnTool, string> = {
    note: 'Add to the note. done: work finished. closed: a decision settled. dropped: a path given up. open: work still to do; replace it once it is done. Give evidence where you can: code then marks the entry verified.',
    recall: 'Take the restart test: state, by entry id, what the note has as done, closed and dropped.',
    output: 'Read or search, by its handle, something that was too long to show.',
    ask:
      questions === 'wait'
        ? 'Ask a person. With an assumption you go on under it; without one the job waits for the answer.'
        : 'Leave a question for a person. Nobody will answer soon, so give the assumption that you go on under.',
    wait: 'Wait, at no cost, before looking at something again.',
    finish: 'Ask to finish. The checks run, and decide.',
  };
  return Object.entries(OWN_INPUTS).map(([name, input]) => {
    const { $schema: _dialect, ...schema } = z.toJSONSchema(input, { io: 'input', override: dropBounds });
    return { name, description: descriptions[name as OwnTool], inputSchema: { ...schema, type: 'object' } };
  });
}

/** They would be paid for in every window, and tell the model next to nothing. */
function dropBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  for (const key of ['minLength', 'minimum', 'maximum', 'exclusiveMinimum', 'default'])
    delete jsonSchema[key];
}
