import { clip } from '../../../../core/text/clip.js';
import { count, counted } from '../../../../core/text/counts.js';
import type { Failure, Outcome } from '../types.js';
import { failurePosition, rankFailureLines } from './failure-lines.js';
import { around, linesOf } from './pages.js';

const LIMIT = 4000;
const PAGE_LIMIT = 10_000;
/** A failure's output of no more lines than this is worth reading whole. */
const SHORT_LINES = 40;
const LINE_CHARACTERS = 300;
const SUMMARY_CHARACTERS = 100;
const ADVICE: Record<Failure['retry'], string> = {
  yes: 'retrying may work',
  no: 'retry only after a change',
  unknown: 'it may have taken effect, so look before retrying',
};

export function shape(outcome: Outcome, options: { more?: string; limit?: number } = {}): string {
  const { tried, failure, paged } = outcome;
  const { more = '', limit = paged ? PAGE_LIMIT : LIMIT } = options;
  const heading = failure ? [`Failed: ${tried} (${failure.class}; ${ADVICE[failure.retry]})`] : [];
  const output = paged ? outcome.output : outcome.output.trimEnd();
  const lines = linesOf(output);
  const whole = [...heading, ...(output === '' ? [] : [output])].join('\n') || '[no output]';
  if (whole.length <= limit && (!failure || lines.length <= SHORT_LINES)) return whole;

  const room = limit - heading.join('').length - more.length - SUMMARY_CHARACTERS;
  const { rows, summary } = paged
    ? opening(output, lines.length, room)
    : excerpt(lines, room, failure !== null);
  return clip([...heading, ...rows, `[${summary}]${more && ` ${more}`}`].join('\n'), limit);
}

interface Excerpt {
  rows: string[];
  summary: string;
}

function opening(output: string, total: number, room: number): Excerpt {
  const cut = clip(output, room);
  const text = cut.lastIndexOf('\n') > room / 2 ? cut.slice(0, cut.lastIndexOf('\n')) : cut;
  return { rows: [text], summary: `cut after ${linesOf(text).length} of ${counted(total, 'line')}` };
}

function excerpt(lines: readonly string[], room: number, failed: boolean): Excerpt {
  const { ranked, failing } = rankFailureLines(lines);
  const ends = (amount: number): number[] =>
    Array.from({ length: Math.min(amount, lines.length) }, (_, step) => [
      lines.length - 1 - step,
      step,
    ]).flat();
  const last = lines.length - 1;
  const wanted = failed
    ? [
        ...ranked.slice(0, 1),
        last,
        ...ranked,
        ...(failing.length > 0 ? [] : ends(ranked.length > 0 ? 3 : 15)),
      ]
    : [...ends(3), ...failing.slice(0, 5), ...ends(40)];
  const width = Math.min(Math.max(LINE_CHARACTERS, Math.floor(room / lines.length) - 10), room - 10);
  const chosen = new Map<number, string>();
  let left = room;
  for (const index of wanted) {
    const line = lines[index] ?? '';
    if (chosen.has(index) || line.trim() === '') continue;
    const row = `${index + 1}\t${around(line, failed ? failurePosition(line) : 0, width)}`;
    if (row.length >= left) continue;
    chosen.set(index, row);
    left -= row.length + 1;
  }
  const unseen = failing.filter((index) => !chosen.has(index)).length;
  const rest = unseen > 0 ? `; ${count(unseen)} more look like failures` : '';
  return {
    rows: [...chosen].sort(([a], [b]) => a - b).map(([, row]) => row),
    summary: `${chosen.size} of ${counted(lines.length, 'line')} shown${rest}`,
  };
}
