import { type Phrase, type Span, spansOf } from '../../../core/search/query.js';
import type { Segment } from '../../../schema/jobs/search.js';

const MOST_SPANS = 2000;

function firstSpans(text: string, phrases: Phrase[]): Span[] {
  const spans: Span[] = [];
  for (const span of spansOf(text, phrases)) if (spans.push(span) >= MOST_SPANS) break;
  return spans.sort((a, b) => a.start - b.start);
}

/** The first span that has the most different phrases within reach after it. */
function bestSpan(spans: Span[], reach: number): Span | undefined {
  const variety = spans.map(
    ({ start }, at) =>
      new Set(spans.slice(at, at + reach).flatMap((span) => (span.end <= start + reach ? [span.phrase] : [])))
        .size,
  );
  return spans[variety.indexOf(Math.max(...variety))];
}

/** Moves a cut back to a space if one is near, and never into a surrogate pair. */
function cutAt(text: string, at: number): number {
  if (at <= 0 || at >= text.length) return Math.max(0, Math.min(at, text.length));
  const near = text.slice(Math.max(0, at - 15), at);
  const space = near.search(/\s\S*$/);
  if (space !== -1) return at - near.length + space + 1;
  return (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;
}

/** About `length` characters around the best match, or the opening if nothing matches. */
export function highlight(text: string, phrases: Phrase[], length: number): Segment[] {
  const spans = firstSpans(text, phrases);
  const lead = Math.floor(length / 4);
  const best = bestSpan(spans, length - lead);
  const from = cutAt(text, Math.min((best?.start ?? 0) - lead, text.length - length));
  const to =
    from + length + 15 >= text.length ? text.length : Math.max(cutAt(text, from + length), best?.end ?? 0);

  const segments: Segment[] = [];
  function add(part: string, match: boolean): void {
    const last = segments.at(-1);
    if (last?.match === match) last.text += part;
    else if (part !== '') segments.push({ text: part, match });
  }
  let at = from;
  if (from > 0) add('…', false);
  for (const span of spans) {
    const [start, end] = [Math.max(at, span.start), Math.min(to, span.end)];
    if (start >= end) continue;
    add(text.slice(at, start), false);
    add(text.slice(start, end), true);
    at = end;
  }
  add(text.slice(at, to) + (to < text.length ? '…' : ''), false);
  return segments;
}
