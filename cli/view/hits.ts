import { markedJob } from '../../client/jobs/folders.js';
import { marksText } from '../../core/answers/origins.js';
import { dotted, label, MATCHED_TEXT, timeLabel } from '../../core/search/labels.js';
import { asText } from '../../core/templates/template.js';
import { oneLine } from '../../core/text/markdown.js';
import type { Hit, Segment, Shown, ShownRecord } from '../../schema/jobs/search.js';
import { colors, plain } from '../output.js';
import { indent, quoted, shortPath } from './text.js';

type Heading = Omit<Shown, 'records' | 'previous' | 'next'>;

function marked(segments: Segment[]): string {
  const mark = (text: string): string =>
    colors.isColorSupported ? colors.bold(colors.yellow(text)) : `«${text}»`;
  return segments
    .map(({ text, match }) => (match ? mark : String)(plain(text.replace(/[\s\u0085]+/g, ' '))))
    .join('')
    .trim();
}

/** By its folder, unless that has gone, is on another machine, or now holds another job. */
function jobName({ job, folder }: Heading): string {
  try {
    return folder !== null && markedJob(folder) === job ? shortPath(folder) : job;
  } catch {
    return job;
  }
}

function placeText(row: Heading): string {
  return dotted([
    label(row.source),
    `job ${jobName(row)}`,
    row.step === null ? '' : `step ${label(row.step)}`,
  ]);
}

function headingText(row: Heading): string {
  const name = label(row.title ?? row.conversation);
  return dotted([name && colors.bold(name), colors.dim(placeText(row))]);
}

/** The command that opens a row. */
export function showCommand(row: Heading): string {
  const which = row.step !== null ? ` --step ${quoted(row.step)}` : row.kind === 'group' ? ' --group' : '';
  return `stint show ${quoted(jobName(row))} ${row.index}${which}`;
}

/** `first` is the hit whose heading it stands under. */
function hitText(hit: Hit, first: Hit): string {
  const isGroup = hit.kind === 'group';
  const name = isGroup ? `[group ${hit.index}]` : `[${hit.index}]`;
  const summary =
    marked(hit.highlights.summary) || (hit.status === 'ok' ? '' : colors.dim(`(${hit.status})`));
  const speaker = isGroup ? marked(hit.highlights.title) : label(hit.role);
  const text = marked(hit.highlights.text);
  const about = [
    MATCHED_TEXT[hit.matched],
    timeLabel(hit.time),
    hit.id === null ? '' : `id ${label(hit.id)}`,
    placeText(hit) === placeText(first) ? '' : placeText(hit),
  ];
  return [
    `${colors.cyan(name)} ${speaker === '' ? '' : `${speaker}: `}${summary}${colors.dim(marksText(hit))}`,
    ...(text === '' || text === summary ? [] : [indent(text)]),
    indent(colors.dim(dotted(about))),
  ].join('\n');
}

/** Each conversation's hits under one heading. */
export function hitsText(groups: Hit[][]): string {
  return groups
    .map((hits) => {
      const first = hits[0] as Hit;
      return [headingText(first), ...hits.map((hit) => hitText(hit, first))].join('\n');
    })
    .join('\n\n');
}

function recordText(record: ShownRecord, isWanted: boolean): string {
  const { index, role, time, id, text, summary, status } = record;
  const name = `${isWanted ? '> ' : ''}[${index}]`;
  const about = colors.dim(dotted([timeLabel(time), id === null ? '' : `id ${label(id)}`]));
  const answer =
    summary === null ? `(${status})` : `Summary: ${oneLine(asText(summary))}${marksText(record)}`;
  const lines = text.replaceAll('\r\n', '\n').replaceAll('\t', '    ').trimEnd();
  return [
    `${colors.cyan(isWanted ? colors.bold(name) : name)} ${dotted([label(role), about])}`.trimEnd(),
    indent(plain(lines)),
    ...(isWanted && asText(summary) !== text ? [indent(colors.dim(answer))] : []),
  ].join('\n');
}

export function shownText(shown: Shown): string {
  const isEntry = shown.kind === 'group' && shown.step === null;
  return [
    headingText(shown) + (isEntry ? `\n${oneLine(asText(shown.summary))}` : ''),
    ...shown.records.map((record) => recordText(record, !isEntry && record.index === shown.index)),
  ].join('\n\n');
}
