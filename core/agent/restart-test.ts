/** The restart test: before it may write, the agent states what its note says. Code grades it. */
import { z } from 'zod';
import type { Entry } from '../../schema/agent/note.js';
import { entryLine, idOf } from './note.js';

const ids = z.array(z.string()).default([]);

export const recallSchema = z.strictObject({
  done: ids,
  closed: ids,
  dropped: z.array(z.strictObject({ id: z.string(), why: z.string() })).default([]),
  unknown: ids.describe('Entries of which you are not sure. Say so rather than guess.'),
});
type Recall = z.infer<typeof recallSchema>;

/** `unsure` does not pass, but does not count as a wrong answer. */
interface Grade {
  verdict: 'passed' | 'unsure' | 'wrong';
  text: string;
}

/** The entries that a note's test asks about, or null if there are none. */
export function entriesToTest(shown: Entry[]): Entry[] | null {
  const asked = shown.filter(({ kind }) => kind !== 'open');
  return asked.length === 0 ? null : asked;
}

/** `others` are entries that the test does not ask about. Naming one under its correct kind is not an error. */
export function grade(asked: Entry[], answer: Recall, others: Entry[] = []): Grade {
  const stated = [
    ...answer.done.map((id) => ({ id, kind: 'done', why: '' })),
    ...answer.closed.map((id) => ({ id, kind: 'closed', why: '' })),
    ...answer.dropped.map(({ id, why }) => ({ id, kind: 'dropped', why })),
  ];
  const wrong = stated.flatMap(({ id, kind, why }) => {
    const entry = [...asked, ...others].find((each) => idOf(each) === id);
    if (entry === undefined) return [`The note has no entry ${id.slice(0, 20)}.`];
    if (entry.kind !== kind) return [`It is ${entry.kind}, not ${kind}: ${entryLine(entry)}`];
    return kind === 'dropped' && !agrees(why, entry.reason ?? '')
      ? [`That is not why: ${entryLine(entry)}`]
      : [];
  });
  const unstated = asked.filter((entry) => !stated.some(({ id }) => id === idOf(entry)));
  const isUnsure = (entry: Entry): boolean => answer.unknown.includes(idOf(entry));
  const missed = unstated.filter((entry) => !isUnsure(entry));
  if (wrong.length + unstated.length === 0)
    return { verdict: 'passed', text: 'Passed. All tools are unlocked.' };

  const lines = unstated.map(
    (entry) => `${isUnsure(entry) ? 'It is' : 'Left out,'} ${entry.kind}: ${entryLine(entry)}`,
  );
  return {
    verdict: wrong.length + missed.length > 0 ? 'wrong' : 'unsure',
    text: [
      'Not passed yet. Read these, then call recall again with the whole answer.',
      ...wrong,
      ...lines,
    ].join('\n'),
  };
}

const STOP_WORDS = new Set(
  'the and for was were that this with not but are has had its because from'.split(' '),
);
const words = new Intl.Segmenter('und', { granularity: 'word' });

/** The first letters of each word that carries meaning, so that endings may differ. */
function stems(text: string): Set<string> {
  const all = [...words.segment(text.toLowerCase())]
    .filter((part) => part.isWordLike)
    .map((part) => part.segment);
  const meaningful = all.filter((word) => !STOP_WORDS.has(word) && !/^[a-z]{1,2}$/.test(word));
  return new Set((meaningful.length > 0 ? meaningful : all).map((word) => word.slice(0, 5)));
}

/** A paraphrase passes if it shares a third of the original reason's words, or four of them. */
function agrees(why: string, reason: string): boolean {
  const [given, wanted] = [stems(why), [...stems(reason)]];
  return wanted.filter((stem) => given.has(stem)).length >= Math.min(4, wanted.length / 3);
}
