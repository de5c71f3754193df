/**
 * The restart test: a stint's agent says why each path was dropped, and what it will do next. Code cannot judge a
 * paraphrase, so it fails only an answer that is missing, empty, or plainly the reason for another path.
 */

import { z } from 'zod';
import type { Entry } from '../../schema/agent/note.js';
import { entryLine, idOf } from './note.js';
import { isVague, repeats, stems } from './wording.js';

export const recallSchema = z.object({
  dropped: z.array(z.object({ id: z.string(), why: z.string() })).default([]),
  next: z.string().default('').describe('What you will do next, in a sentence.'),
});

type Recall = z.infer<typeof recallSchema>;

/** The dropped entries of a note, or null if it is empty and there is no test. */
export function entriesToTest(shown: Entry[]): Entry[] | null {
  return shown.length === 0 ? null : shown.filter(({ kind }) => kind === 'dropped');
}

export function grade(asked: Entry[], answer: Recall): { passed: boolean; text: string } {
  const dropped = asked.filter(({ kind }) => kind === 'dropped');
  const [faults, reminders]: [string[], string[]] = [[], []];
  for (const entry of dropped) {
    const why = answer.dropped.find(({ id }) => id.trim() === idOf(entry))?.why ?? '';
    const own = overlap(why, entry);
    if (own === 0 && (isVague(why) || repeats(why, entry.text)))
      faults.push(`Say why this was dropped: ${entryLine(entry)}`);
    else if (own === 0 && dropped.some((other) => overlap(why, other) > 0.5))
      faults.push(`That is the reason for another path. This one: ${entryLine(entry)}`);
    else if (own === 0) reminders.push(`As noted: ${entryLine(entry)}`);
  }
  if (isVague(answer.next))
    faults.push('Say in next what you will do: which file, command or part of the brief.');
  return faults.length === 0
    ? { passed: true, text: ['Passed.', ...reminders].join('\n') }
    : {
        passed: false,
        text: ['Not passed yet. Call recall again with the whole answer.', ...faults].join('\n'),
      };
}

/** The share that an answer has of the words that an entry's reason adds to its text. */
function overlap(why: string, { text, reason }: Entry): number {
  const [given, known] = [stems(why), stems(text)];
  const wanted = [...stems(reason ?? '')].filter((stem) => !known.has(stem));
  // A reason that a person gave may itself say little, and repeating it is then right.
  if (wanted.length === 0) return Number(why.trim() !== '');
  return wanted.filter((stem) => given.has(stem)).length / wanted.length;
}
