import { clip } from '../../../../core/text/clip.js';
import { count, counted } from '../../../../core/text/counts.js';
import type { Failure, Outcome } from '../types.js';
import { failurePosition, rankFailureLines } from './failure-lines.js';
import { around, linesOf, PAGE_CHARACTERS } from './pages.js';

/** Characters for a failure's output. Any other gets as much room as a page. */
const FAILURE_LIMIT = 6000;
const PAGE_LIMIT = PAGE_CHARACTERS + 1000;
/** Of a command's output that is too long, the share that is shown from its end, where a summary would be. */
const TAIL_SHARE = 0.15;
const LINE_CHARACTERS = 300;
const SUMMARY_CHARACTERS = 100;
const ADVICE: Record<Failure['retry'], string> = {
  yes: 'retrying may work',
  no: 'retry only after a change',
  unknown: 'it may have taken effect, so look before retrying',
};

export function shape(outcome: Outcome, options: { more?: string; limit?: number } = {}): string {
  const { tried, failure, paged } = outcome;
  const { more = '' } = options;
  const limit = Math.min(options.limit ?? PAGE_LIMIT, failure && !paged ? FAILURE_LIMIT : PAGE_LIMIT);
  const heading = failure ? [`Failed: ${tried} (${failure.class}; ${ADVICE[failure.retry]})`] : [];
  const output = paged ? outcome.output : outcome.output.trimEnd();
  const lines = linesOf(output);
  const whole = [...heading, ...(output === '' ? [] : [output])].join('\n') || '[no output]';
  if (whole.length <= limit) return whole;

  const room = limit - heading.join('').length - more.length - SUMMARY_CHARACTERS;
  const { rows, summary } =
    failure && !paged ? failureExcerpt(lines, room) : inOrder(output, lines, room, paged ? 0 : TAIL_SHARE);
  return clip([...heading, ...rows, `[${summary}]${more && ` ${more}`}`].join('\n'), limit);
}

interface Excerpt {
  rows: string[];
  summary: string;
}

function inOrder(output: string, lines: readonly string[], room: number, tailShare: number): Excerpt {
  const tail = linesOf(output.slice(output.length - Math.floor(tailShare * room))).slice(1);
  const headRoom = room - tail.join('\n').length;
  const cut = clip(output, headRoom);
  const head = cut.lastIndexOf('\n') > headRoom / 2 ? cut.slice(0, cut.lastIndexOf('\n')) : cut;
  const [shown, total] = [linesOf(head).length, counted(lines.length, 'line')];
  return tail.length === 0
    ? { rows: [head], summary: `cut after ${shown} of ${total}` }
    : {
        rows: [head, '[…]', ...tail],
        summary: `cut after ${shown} of ${total}, and shown again from line ${lines.length - tail.length + 1}`,
      };
}

function failureExcerpt(lines: readonly string[], room: number): Excerpt {
  const { ranked, failing } = rankFailureLines(lines);
  const ends = (amount: number): number[] =>
    Array.from({ length: Math.min(amount, lines.length) }, (_, step) => [
      lines.length - 1 - step,
      step,
    ]).flat();
  const wanted = [
    ...ranked.slice(0, 1),
    lines.length - 1,
    ...ranked,
    ...(failing.length > 0 ? [] : ends(ranked.length > 0 ? 3 : 15)),
  ];
  const width = Math.min(Math.max(LINE_CHARACTERS, Math.floor(room / lines.length) - 10), room - 10);
  const chosen = new Map<number, string>();
  let left = room;
  for (const index of wanted) {
    const line = lines[index] ?? '';
    if (chosen.has(index) || line.trim() === '') continue;
    const row = `${index + 1}\t${around(line, failurePosition(line), width)}`;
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
