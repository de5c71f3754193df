import { type StintError, usageError } from '../core/errors.js';
import { sum } from '../core/text/counts.js';
import type { InputRecord } from '../schema/batch/record.js';
import { isDatabaseUrl, readDatabase } from './database.js';
import { DocumentQueue } from './documents/queue.js';
import { readFeed } from './feed.js';
import { Unreadable } from './files/file.js';
import { findFiles } from './files/find.js';
import { NOT_INCLUDED } from './files/include.js';
import { Scratch } from './files/store.js';
import { type Unpacked, Unpacker } from './files/unpack.js';
import type { LoneTable } from './reading.js';
import { isFileError, Survey, TAKEOUT_REMEDY } from './survey.js';
import { requireKnownEncoding } from './text/decode.js';
import type { Feed, InputOptions, InputReport } from './types.js';

export { isDatabaseUrl, withoutPassword } from './database.js';
export { splitPdf } from './documents/split.js';
export type { PageRange } from './documents/types.js';
export type { Feed, FileReport, InputOptions, InputReport, ReadProgress } from './types.js';

/**
 * Reads files, folders, globs and `-`, a database's query, or a feed, into records, always in the same order. `records` can be iterated once,
 * and throws a usage error for bad input or for none. `report` is complete once `records` is exhausted.
 */
export function readInputs(
  inputs: string[] | Feed,
  options: InputOptions = {},
): { records: AsyncIterable<InputRecord>; report: InputReport } {
  const report: InputReport = { files: [], ignored: [], warnings: [] };
  if (!Array.isArray(inputs)) return { records: readTable(() => readFeed(inputs, options), report), report };
  if (options.query !== undefined || inputs.some(isDatabaseUrl))
    return { records: readTable(() => readDatabase(inputs, options), report), report };
  return { records: read(inputs, options, report), report };
}

async function* readTable(open: () => LoneTable, report: InputReport): AsyncGenerator<InputRecord> {
  const { reading, drafts, ifEmpty } = open();
  const { source, report: counts } = reading;
  for await (const batch of drafts) {
    for (const { id, ...draft } of batch) yield { index: counts.records++, id, source, ...draft };
  }
  if (counts.records === 0) throw usageError('input-empty', 'The input holds no records.', ifEmpty);
  report.files.push(counts);
  report.warnings.push(...reading.warnings);
}

async function* read(
  inputs: string[],
  options: InputOptions,
  report: InputReport,
): AsyncGenerator<InputRecord> {
  requireKnownEncoding(options.encoding);
  const scratch = new Scratch();
  const unpacker = new Unpacker(scratch, report.ignored, options);
  const documents = new DocumentQueue(options);
  async function* files(): AsyncGenerator<Unpacked> {
    for (const found of await findFiles(inputs, options, report.ignored)) yield* unpacker.unpack(found);
  }
  try {
    const survey = new Survey(scratch, options);
    const surveyed = await survey.steps(files());
    const steps = surveyed.map((step) =>
      'document' in step
        ? {
            ...step,
            drafts: documents.add(step.file, step.document, surveyed.length === 1 && step.file.named),
          }
        : step,
    );
    report.warnings.push(...survey.warnings);
    report.bytes = sum([...new Set(steps.map(({ file }) => file.unpackLimit))], ({ size }) => size);
    let index = 0;
    let firstSkipError: StintError | undefined;
    for (const step of steps) {
      const { source } = step.file;
      const { report: counts } = step.reading;
      if ('ignored' in step) {
        report.ignored.push({ source, reason: step.ignored });
        continue;
      }
      try {
        for await (const drafts of step.drafts()) {
          counts.records += drafts.length;
          for (const { id, conversation, role, time, text, fields, chat, ...ofDocument } of drafts) {
            yield { index: index++, id, source, conversation, role, time, text, fields, chat, ...ofDocument };
          }
        }
      } catch (error) {
        if (step.file.named || counts.records > 0 || !isFileError(error)) throw error;
        // Without chat exports around it, an ambiguous table is probably wanted, so the user must choose the field.
        if (error.code === 'input-field-ambiguous' && !survey.sawChats) throw error;
        firstSkipError ??= error;
        report.ignored.push({
          source,
          reason: error instanceof Unreadable ? error.what : 'its text was not found',
        });
        report.warnings.push(`${error.message} It was not read. ${error.remedy}`);
        continue;
      }
      report.files.push(counts);
      report.warnings.push(...step.reading.warnings);
    }
    report.warnings.push(...documents.warnings());
    if (index === 0) throw firstSkipError ?? noRecords(report);
  } finally {
    documents.close();
    await Promise.all([unpacker.close(), scratch.close()]);
  }
}

function noRecords({ files, ignored, warnings }: InputReport): StintError {
  if (files.length === 0 && ignored.length > 0 && ignored.every(({ reason }) => reason === NOT_INCLUDED)) {
    const remedy = "Quote a pattern that is relative to the folder, as in --include 'src/**/*.ts'.";
    return usageError('input-empty', 'No file matches --include.', remedy);
  }
  const reasons = [
    ...files.map(({ source, skipped, conversations }) => {
      const counts = skipped.map(({ reason, count }) => `${reason}: ${count}`).join('; ');
      return `${source} has no ${conversations === null ? 'rows' : 'messages'}${counts && ` (skipped ${counts})`}.`;
    }),
    ...ignored.map(({ source, reason }) => `${source} is ${reason}.`),
  ];
  const shown = [
    ...reasons.slice(0, 5),
    ...(reasons.length > 5 ? [`Nor do ${reasons.length - 5} more files hold any.`] : []),
  ];
  const takeout = ignored.some(({ source, reason }) => /takeout/i.test(source) || reason.includes('Gemini'));
  return usageError(
    'input-empty',
    [
      'The input holds no records.',
      ...(shown.length > 0 ? shown : ['It has no files.']),
      ...warnings.slice(0, 3),
    ].join(' '),
    takeout
      ? TAKEOUT_REMEDY
      : 'Name a JSONL, JSON, CSV, TSV, xlsx, Parquet or text file, a document, a chat export, or a folder or zip of them.',
  );
}
