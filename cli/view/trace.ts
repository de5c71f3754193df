import type { Boundary, Presence, Trace } from '../../client/windows/trace.js';
import { clip } from '../../core/text/clip.js';
import { colors, plain } from '../output.js';
import { columns, count, counted } from './text.js';

/** The most spans, and the most boundaries, that are listed. */
const MOST_SHOWN = 30;

type Span = [Presence, ...Presence[]];

const EVENTS: Record<Boundary['event'], string> = {
  appeared: colors.green('Appeared'),
  'left-rules': colors.yellow('No longer restated'),
  vanished: colors.red('Vanished'),
};

export function traceText({ phrase, unit, searched, present, boundaries }: Trace): string {
  const quoted = `"${plain(clip(phrase.replace(/\s+/g, ' '), 80))}"`;
  if (searched === 0) return `The job has no window yet in which to look for ${quoted}.`;
  if (present.length === 0) return `${quoted} is in no window: ${counted(searched, unit)} searched.`;
  const headings = unit === 'turn' ? ['Turns', 'Stints'] : ['Records', 'Revision'];
  const rows = [[...headings, 'In', 'Copies', 'Depth', 'Tokens after'], ...spansOf(present).map(spanRow)];
  const [heading = '', ...spans] = columns(rows, [3, 4, 5]).split('\n');
  const events = boundaries
    .filter(({ revision }) => revision !== 1)
    .map(({ event, turn, revision, why }) => {
      return `${EVENTS[event]} at ${turn === null ? `revision ${revision}` : `turn ${turn}`}: ${why}.`;
    });
  return [
    colors.bold(`${quoted} is in the window of ${count(present.length)} of ${counted(searched, unit)}.`),
    '',
    colors.dim(heading),
    ...ends(spans),
    colors.dim('Depth is that of the last copy, from 0% at the start of the window to 100% at its end.'),
    ...(events.length > 0 ? ['', ...ends(events)] : []),
  ].join('\n');
}

function ends(lines: string[]): string[] {
  if (lines.length <= MOST_SHOWN + 1) return lines;
  const more = colors.dim(`… ${count(lines.length - MOST_SHOWN)} more; --json has them all`);
  return lines.toSpliced(MOST_SHOWN / 2, lines.length - MOST_SHOWN, more);
}

/** Neighbours that hold the phrase in the same way. */
function spansOf(present: Presence[]): Span[] {
  const manner = ({ revision, origins, restated }: Presence): string =>
    [revision, restated, ...origins].join();
  const spans: Span[] = [];
  for (const each of present) {
    const span = spans.at(-1);
    const last = span?.at(-1);
    if (last?.number === each.number - 1 && manner(last) === manner(each)) span?.push(each);
    else spans.push([each]);
  }
  return spans;
}

function spanRow(span: Span): string[] {
  function range(pick: (each: Presence) => number, text: (value: number) => string = String): string {
    const values = span.map(pick).sort((a, b) => a - b);
    return [...new Set([values[0] ?? 0, values.at(-1) ?? 0])].map(text).join('–');
  }
  const [{ origins, restated }] = span;
  return [
    range(({ number }) => number),
    range(({ stint, revision }) => stint ?? revision ?? 0),
    `${origins.join(', ')}${restated ? ' (restated last)' : origins.includes('rules') ? ' (earlier copies)' : ''}`,
    range(({ copies }) => copies, count),
    `${range(({ depth }) => Math.floor(100 * depth))}%`,
    range(({ tokensAfter }) => tokensAfter, count),
  ];
}
