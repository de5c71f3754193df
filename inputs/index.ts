import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { usageError } from '../schema/errors.js';
import type { InputRecord } from '../schema/record.js';
import { LIMITS } from './limits.js';
import { Reading } from './reading.js';
import { jsonRows } from './tables/jsonl.js';
import { rowsToDrafts } from './tables/rows.js';
import { splitLines } from './text/lines.js';
import type { InputOptions, InputReport } from './types.js';

export type { FileReport, InputOptions, InputReport } from './types.js';

/** Reads the inputs in order. `report` is complete once `records` is exhausted. */
export function readInputs(
  inputs: string[],
  options: InputOptions = {},
): { records: AsyncIterable<InputRecord>; report: InputReport } {
  const report: InputReport = { files: [], ignored: [], warnings: [] };
  return { records: read(inputs, options, report), report };
}

async function* read(
  inputs: string[],
  options: InputOptions,
  report: InputReport,
): AsyncGenerator<InputRecord> {
  let index = 0;
  for (const input of inputs) {
    const reading = new Reading(basename(input), options);
    reading.report.format = 'jsonl';
    const file = createReadStream(input);
    const text = (input.endsWith('.gz') ? pipeline(file, createGunzip(), () => {}) : file).setEncoding(
      'utf8',
    );
    const lines = splitLines(text, reading, { limit: LIMITS.recordSize, loneCr: false });
    for await (const drafts of rowsToDrafts(jsonRows(lines, reading), reading)) {
      reading.report.records += drafts.length;
      for (const draft of drafts) yield { index: index++, source: reading.source, ...draft };
    }
    report.files.push(reading.report);
    report.warnings.push(...reading.warnings);
  }
  if (index === 0)
    throw usageError('input_empty', 'The input holds no records.', 'Name a file with rows in it.');
}
