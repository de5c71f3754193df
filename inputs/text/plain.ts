import { usageError } from '../../core/errors.js';
import { LIMITS, megabytes } from '../limits.js';
import type { Reading } from '../reading.js';
import type { Draft } from '../types.js';
import { splitLines } from './lines.js';

const UNLABELLED = { id: null, conversation: null, role: null, time: null, chat: null };

/** A text or Markdown file as one record, or with --per-line as one for each line that is not blank. */
export async function* plainDrafts(chunks: AsyncIterable<string>, reading: Reading): AsyncGenerator<Draft[]> {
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
