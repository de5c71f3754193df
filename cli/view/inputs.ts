import type { FileReport, InputReport, ReadProgress } from '../../client/inspect.js';
import { sum } from '../../core/text/counts.js';
import { oneLine } from '../../core/text/markdown.js';
import { colors, note } from '../output.js';
import { columns, count, counted, indent } from './text.js';

/** Past this many files, the table has a row for each format instead. */
const MOST_FILES = 12;
const MOST_NAMED = 2;
const SOURCE_WIDTH = 40;

/** In a log, progress is a line at most this often. */
const LOG_INTERVAL = 10_000;

/** Shows how many documents have been read. In a terminal it is one line, which goes when the last is done. */
export function readProgress(): { show(progress: ReadProgress): void; clear(): void } {
  const isLive = process.stderr.isTTY && process.env.TERM !== 'dumb';
  let isShown = false;
  let logged = Date.now();
  function clear(): void {
    if (isShown) process.stderr.write('\r\x1b[K');
    isShown = false;
  }
  function show({ done, total }: ReadProgress): void {
    clear();
    if (done === total) return;
    const line = `Read ${count(done)} of ${counted(total, 'document')}`;
    if (isLive) {
      process.stderr.write(line);
      isShown = true;
    } else if (Date.now() - logged >= LOG_INTERVAL) {
      note(line);
      logged = Date.now();
    }
  }
  return { show, clear };
}

/** The closing table: what was read, what was skipped, and why. */
export function inputTable({ files, ignored }: InputReport): string {
  const alike = groupBy(files, (file) =>
    files.length > MOST_FILES ? JSON.stringify([file.format, file.textField, file.idField]) : file.source,
  );
  const header = ['Source', 'Format', 'Records', 'Notes'].map(colors.dim);
  const read = [header, ...[...alike.values()].map(readRow)];

  const skips = files.flatMap(({ source, skipped }) => skipped.map((skip) => ({ source, ...skip })));
  const skipped = [...groupBy(skips, (skip) => skip.reason)].map(([reason, all]) => [
    count(sum(all, (skip) => skip.count)),
    oneLine(
      files.length === 1
        ? reason
        : `${reason}, in ${all.length === 1 ? tail(all[0].source) : counted(all.length, 'file')}`,
    ),
  ]);
  const unread = [...groupBy(ignored, (file) => file.reason)].map(([reason, all]) => {
    const more = all.length > MOST_NAMED ? ` and ${count(all.length - MOST_NAMED)} more` : '';
    return [
      oneLine(
        `${all
          .slice(0, MOST_NAMED)
          .map((file) => tail(file.source))
          .join(', ')}${more}: ${reason}`,
      ),
    ];
  });

  const section = (title: string, rows: string[][], numbers: number[]): string[] =>
    rows.length === 0 ? [] : [title, indent(columns(rows, numbers))];
  return [
    ...section(
      `Read ${counted(
        sum(files, (file) => file.records),
        'record',
      )} from ${counted(files.length, 'file')}`,
      read,
      [2],
    ),
    ...section('Skipped', skipped, [0]),
    ...section('Not read', unread, []),
  ].join('\n');
}

function readRow(files: [FileReport, ...FileReport[]]): string[] {
  const [{ source, format, textField, idField, guessed, conversations }] = files;
  const fields = [
    textField !== null && `text from "${textField}"`,
    idField !== null && `id from "${idField}"`,
  ].filter(Boolean);
  const notes = [
    conversations !== null &&
      counted(
        sum(files, (file) => file.conversations ?? 0),
        'conversation',
      ),
    fields.length > 0 && `${fields.join(', ')}${guessed ? ' (guessed)' : ''}`,
  ];
  const name = files.length === 1 ? tail(source) : counted(files.length, 'file');
  return [
    oneLine(name),
    format,
    count(sum(files, (file) => file.records)),
    oneLine(notes.filter(Boolean).join('; ')),
  ];
}

/** The end of a long path says most about it. */
function tail(source: string): string {
  return source.length <= SOURCE_WIDTH ? source : `…${source.slice(1 - SOURCE_WIDTH)}`;
}

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, [Item, ...Item[]]> {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group === undefined) groups.set(keyOf(item), [item]);
    else group.push(item);
  }
  return groups;
}
