import type { Hit, Segment } from '../../client/results/search/index.js';
import { marksText } from '../../core/answers/origins.js';
import { oneLine } from '../../core/text/markdown.js';
import { colors, plain } from '../output.js';
import { indent } from './text.js';

const LONGEST_LABEL = 100;

function marked(segments: Segment[]): string {
  const mark = (text: string): string =>
    colors.isColorSupported ? colors.bold(colors.yellow(text)) : `«${text}»`;
  return segments
    .map(({ text, match }) => (match ? mark : String)(plain(text.replace(/[\s\u0085]+/g, ' '))))
    .join('')
    .trim();
}

function label(text: string | null): string {
  const line = oneLine(text ?? '');
  return line.length > LONGEST_LABEL ? `${line.slice(0, LONGEST_LABEL).toWellFormed()}…` : line;
}

export function hitText(hit: Hit): string {
  const isGroup = hit.kind === 'group';
  const name = isGroup ? `[${hit.conversation === null ? 'group' : 'conversation'}]` : `[${hit.index}]`;
  const summary =
    marked(hit.highlights.summary) || (hit.status === 'ok' ? '' : colors.dim(`(${hit.status})`));
  const speaker = isGroup ? marked(hit.highlights.title) : label(hit.role);
  const text = marked(hit.highlights.text);
  const about = [
    isGroup ? '' : label(hit.title ?? hit.conversation),
    label(hit.time?.replace(/^(\d{4}-\d\d-\d\d)T(\d\d:\d\d)[:.\d]*Z$/, '$1 $2 UTC') ?? null),
    label(hit.source),
    hit.id === null ? '' : `id ${label(hit.id)}`,
    `job ${hit.job}`,
  ];
  return [
    `${colors.cyan(name)} ${speaker === '' ? '' : `${speaker}: `}${summary}${colors.dim(marksText(hit))}`,
    ...(text === '' || text === summary ? [] : [indent(text)]),
    indent(colors.dim(about.filter(Boolean).join(' · '))),
  ].join('\n');
}
