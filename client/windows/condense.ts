/** A comparison cut down for reading, alike in the terminal and in the report. */
import { count, counted, sum } from '../../core/text/counts.js';
import type { CacheEffect, Line, SectionChange } from './compare.js';

/** Consecutive sections that are summarised in one line. */
export interface Run {
  kind: 'kept' | 'dropped';
  summary: string;
  tokens: number;
}

const MOST_DROPPED_SHOWN = 4;
const CONTEXT_LINES = 2;

/** Summarises runs of unchanged sections, and also long runs of dropped sections unless `whole` is set. */
export function condense(changes: SectionChange[], whole = false): (SectionChange | Run)[] {
  const runs: [SectionChange, ...SectionChange[]][] = [];
  for (const change of changes) {
    const run = runs.at(-1);
    if (run?.[0].kind === change.kind) run.push(change);
    else runs.push([change]);
  }
  return runs.flatMap((run): (SectionChange | Run)[] => {
    const { kind } = run[0];
    if (kind !== 'kept' && (kind !== 'dropped' || whole || run.length <= MOST_DROPPED_SHOWN)) return run;
    const times = new Map<string, number>();
    for (const { origin } of run) if (origin !== 'markup') times.set(origin, (times.get(origin) ?? 0) + 1);
    const summary = [...times].map(([origin, n]) => (n === 1 ? origin : `${origin} ×${n}`)).join(', ');
    return [{ kind, summary: summary || 'markup', tokens: sum(run, (each) => each.tokensBefore) }];
  });
}

export function sizeText({ kind, tokensBefore, tokensAfter }: SectionChange): string {
  if (kind === 'changed') return `${count(tokensBefore)} → ${counted(tokensAfter, 'token')}`;
  return counted(Math.max(tokensBefore, tokensAfter), 'token');
}

/** The lines that differ and those near them, within about `room` characters. A string stands for omitted lines. */
export function excerpt(lines: Line[], room: number): (Line | string)[] {
  const isNear = (at: number): boolean =>
    lines.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some(({ kind }) => kind !== 'kept');
  const left = { kept: room, added: room, dropped: room };
  const shown: (Line | number)[] = [];
  for (const [at, line] of lines.entries()) {
    const last = shown.at(-1);
    // "1 more line" would take as much room as the line itself.
    const isLastLeft = at === lines.length - 1 && typeof last !== 'number';
    if (isLastLeft || (isNear(at) && left[line.kind] > 0)) {
      shown.push(clipped(line, Math.max(left[line.kind], 200)));
      left[line.kind] -= Math.max(line.text.length, 40);
    } else if (typeof last === 'number') shown[shown.length - 1] = last + 1;
    else shown.push(1);
  }
  return shown.map((each) => (typeof each === 'number' ? `… ${counted(each, 'more line')}` : each));
}

/** Shortens a line, keeping the part that differs. */
function clipped(line: Line, room: number): Line {
  const { kind, text, differs } = line;
  if (text.length <= room) return line;
  const from = Math.max(0, (differs?.[0] ?? 0) - 80);
  const [head, tail] = [from > 0 ? '…' : '', from + room < text.length ? '…' : ''];
  const moved = (at: number): number => Math.min(at - from, room) + head.length;
  return {
    kind,
    text: (head + text.slice(from, from + room) + tail).toWellFormed(),
    differs: differs && [moved(differs[0]), moved(differs[1])],
  };
}

export function cacheText({ broke, cached, reusable, cause }: CacheEffect): string {
  if (!broke) return `The cached prefix held: about ${counted(cached, 'token')} can be reused.`;
  const left = reusable === 0 ? 'none' : `about ${count(reusable)}`;
  return `The cached prefix broke at "${cause}": ${left} of its ${counted(cached, 'token')} can be reused.`;
}
