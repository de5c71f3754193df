import { usageError } from '../../core/errors.js';
import { PROSE_BYTES_PER_TOKEN } from '../../core/probe/grid.js';
import { counted } from '../../core/text/counts.js';
import { readInputs } from '../../inputs/index.js';
import type { Reading } from '../../schema/jobs/options.js';
import type { Grid } from '../../schema/probe/plan.js';
import type { Spool } from '../batch/spool.js';

/** Every stint reads the whole filler, so no more than this is kept. */
const MOST_CHARACTERS = 10_000_000;

/** The start of the user's documents as one text: enough, if they have it, for each trial to differ. */
export async function readDocuments(
  inputs: string[],
  reading: Reading,
  { lengths, trials }: Grid,
  spool?: Spool,
): Promise<{ text: string; warnings: string[] }> {
  const longest = Math.max(...lengths) * PROSE_BYTES_PER_TOKEN;
  const wanted = Math.min(MOST_CHARACTERS, 2 * longest * trials);
  const { records, report } = (spool?.read ?? readInputs)(inputs, { ...reading, stdin: process.stdin });
  let all = '';
  for await (const record of records) {
    if (record.text.trim() !== '') all += `${record.text.trim()}\n\n`;
    if (all.length >= wanted) break;
  }
  if (all === '')
    throw usageError(
      'input-empty',
      'The filler holds no text.',
      'Name other documents, or another --text-field.',
    );

  const text = all.slice(0, wanted).toWellFormed();
  const bytes = Buffer.byteLength(text);
  const repeats = `The filler has about ${counted(Math.ceil(bytes / PROSE_BYTES_PER_TOKEN), 'token')}, so longer windows repeat it. A fact stands out more in repeated text.`;
  return { text, warnings: [...report.warnings, ...(bytes < longest ? [repeats] : [])] };
}
