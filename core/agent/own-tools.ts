/** The tools that every agent has. They change only the ledger, so each call takes effect exactly once. */
import { z } from 'zod';
import type { Plan } from '../../schema/agent/job-file.js';
import { draftSchema, entryText } from '../../schema/agent/note.js';
import type { OWN_TOOLS } from '../../schema/agent/tools.js';
import type { ToolSpec } from '../../schema/calls/prompt.js';
import { recallSchema } from './restart-test.js';

const MOST_ENTRIES = 30;

export const OWN_INPUTS = {
  note: z.strictObject({
    entries: z.array(draftSchema).max(MOST_ENTRIES).default([]),
    next: entryText.optional().describe('The next step, in a sentence.'),
  }),
  recall: recallSchema,
  output: z.strictObject({
    handle: z.string(),
    from: z.int().min(1).optional().describe('The first line.'),
    to: z.int().min(1).optional(),
    pattern: z.string().optional().describe('A regular expression to search for instead.'),
  }),
  ask: z.strictObject({ question: entryText, assumption: entryText.optional() }),
  wait: z.strictObject({ seconds: z.number().positive().max(2_592_000) }),
  finish: z.strictObject({
    summary: z.string().default('').describe('What you changed and why, as in a commit message.'),
  }),
} satisfies Record<(typeof OWN_TOOLS)[number], z.ZodType>;
export type OwnTool = keyof typeof OWN_INPUTS;
export type InputOf<Name extends OwnTool> = z.infer<(typeof OWN_INPUTS)[Name]>;

export function isOwnTool(name: string): name is OwnTool {
  return Object.hasOwn(OWN_INPUTS, name);
}

export interface ParsedNote {
  good: InputOf<'note'>;
  /** The position of each valid entry in the call, from 1. */
  positions: number[];
  faults: string[];
}

const looseNote = z.strictObject({ entries: z.array(z.unknown()).default([]), next: z.unknown().optional() });

/** Keeps a `note` call's valid entries, since a stint's last call cannot be retried. Null if it has the wrong shape. */
export function parseNoteLeniently(input: unknown): ParsedNote | null {
  const { data } = looseNote.safeParse(input);
  if (data === undefined) return null;
  const next = entryText.optional().safeParse(data.next);
  const parsed: ParsedNote = { good: { entries: [], next: next.data }, positions: [], faults: [] };
  for (const [at, entry] of data.entries.slice(0, MOST_ENTRIES).entries()) {
    const draft = draftSchema.safeParse(entry);
    if (draft.success) {
      parsed.good.entries.push(draft.data);
      parsed.positions.push(at + 1);
    } else parsed.faults.push(`Entry ${at + 1} was not written: ${z.prettifyError(draft.error)}`);
  }
  if (data.entries.length > MOST_ENTRIES)
    parsed.faults.push(`Entries after the first ${MOST_ENTRIES} were not written.`);
  if (!next.success) parsed.faults.push(`next was not written: ${z.prettifyError(next.error)}`);
  return parsed;
}

export function ownTools({ questions }: Plan): ToolSpec[] {
  const descriptions: Record<OwnTool, string> = {
    note: 'Add to the note. done: work finished. closed: a decision settled. dropped: a path given up. open: work still to do; replace it once it is done. Name a passing check to have an entry verified, or quote a file that it rests on.',
    recall:
      'Take the restart test: say, by entry id, why each dropped path was dropped, and what you will do next.',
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
    return { name, description: descriptions[name as OwnTool], input_schema: { ...schema, type: 'object' } };
  });
}

/** Bounds and defaults cost tokens in every window, and tell the model little. */
function dropBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  for (const key of ['minLength', 'minimum', 'maximum', 'exclusiveMinimum', 'default'])
    delete jsonSchema[key];
}
