import { usageError } from '../../core/errors.js';
import { LIMITS, megabytes } from '../limits.js';
import type { Reading } from '../reading.js';
import { splitLines } from '../text/lines.js';
import { type Draft, UNLABELLED } from '../types.js';
import { type Candidate, type Content, MARKDOWN_EXTENSIONS, TEXT_EXTENSIONS } from './reader.js';

/** The last resort. In a folder it takes source code and the like only if it is included. */
export async function readText({
  file,
  extension,
  reading,
  decode,
}: Candidate): Promise<Content | undefined> {
  const { head, text } = await decode();
  if (!TEXT_EXTENSIONS.includes(extension)) {
    if (!file.named && !file.included) return undefined;
    if (file.named && !reading.options.perLine && head.trim().includes('\n'))
      reading.warn(
        'read as one text record. Pass --per-line for a record per line, or --text-field for a table.',
      );
  }
  const format = MARKDOWN_EXTENSIONS.includes(extension) ? 'markdown' : 'text';
  return { kind: 'records', format, drafts: () => textDrafts(text(), reading) };
}

/** A text or Markdown file as one record, or with --per-line as one for each line that is not blank. */
async function* textDrafts(chunks: AsyncIterable<string>, reading: Reading): AsyncGenerator<Draft[]> {
  if (reading.options.perLine) {
    for await (const lines of splitLines(chunks, reading, { limit: LIMITS.recordSize, loneCr: true })) {
      const kept = lines.filter(({ text }) => text.trim() !== '');
      reading.skip('blank lines', lines.length - kept.length);
      yield kept.map(({ line, text }) => ({ ...UNLABELLED, text, fields: { line } }));
    }
    return;
  }
  let text = '';
  for await (const chunk of chunks) {
    text += chunk;
    if (text.length > LIMITS.recordSize) {
      throw usageError(
        'input-limit',
        `${reading.source} is larger than the limit of ${megabytes(LIMITS.recordSize)} for one record.`,
        'Split it, or pass --per-line to make each line a record.',
      );
    }
  }
  yield [{ ...UNLABELLED, text, fields: {} }];
}
