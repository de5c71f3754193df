import type { InputReport } from '../../client/inspect.js';
import { oneLine } from '../../schema/markdown.js';
import { colors } from '../output.js';
import { columns, count, counted, indent } from './text.js';

/** Past this many files, the table has a row for each format instead. */
const MOST_FILES = 30;
const MOST_NAMED = 3;

type FileReport = InputReport['files'][number];

/** The closing table: what was read, what was skipped, and why. */
export function inputTable({ files, ignored }: InputReport): string {
  const rows = (files.length > MOST_FILES ? byFormat(files) : files).map((file) => [
    oneLine(file.source),
    file.format,
    count(file.records),
    oneLine(notesOn(file)),
  ]);
  const total = files.reduce((sum, file) => sum + file.records, 0);
  const header = ['Source', 'Format', 'Records', 'Notes'].map(colors.dim);
  const lines = [
    `Read ${counted(total, 'record')} from ${counted(files.length, 'file')}`,
    indent(columns([header, ...rows], [2])),
  ];
  for (const [reason, group] of groupBy(ignored, (file) => file.reason)) {
    const names = group.slice(0, MOST_NAMED).map((file) => file.source);
    const more = group.length > MOST_NAMED ? ` and ${count(group.length - MOST_NAMED)} more` : '';
    lines.push(indent(oneLine(`Not read (${reason}): ${names.join(', ')}${more}`)));
  }
  return lines.join('\n');
}

function notesOn({ textField, idField, guessed, conversations, skipped }: FileReport): string {
  const fields = [
    textField !== null && `text from "${textField}"`,
    idField !== null && `id from "${idField}"`,
  ].filter(Boolean);
  return [
    conversations !== null && counted(conversations, 'conversation'),
    fields.length > 0 && `${fields.join(', ')}${guessed ? ' (guessed)' : ''}`,
    skipped.length > 0 &&
      `skipped: ${skipped.map((skip) => `${skip.reason} (${count(skip.count)})`).join(', ')}`,
  ]
    .filter(Boolean)
    .join('; ');
}

function byFormat(files: FileReport[]): FileReport[] {
  const groups = groupBy(files, (file) => JSON.stringify([file.format, file.textField, file.idField]));
  return [...groups.values()].map((group) => {
    const sum = (pick: (file: FileReport) => number): number =>
      group.reduce((total, file) => total + pick(file), 0);
    const [first] = group;
    const skips = groupBy(
      group.flatMap((file) => file.skipped),
      (skip) => skip.reason,
    );
    return {
      ...first,
      source: group.length === 1 ? first.source : counted(group.length, 'file'),
      records: sum((file) => file.records),
      conversations: first.conversations === null ? null : sum((file) => file.conversations ?? 0),
      skipped: [...skips].map(([reason, all]) => ({
        reason,
        count: all.reduce((total, skip) => total + skip.count, 0),
      })),
    };
  });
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
