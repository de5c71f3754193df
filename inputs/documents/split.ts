import type { Attachment } from '../../schema/batch/record.js';
import { Unreadable } from '../files/file.js';
import { ParserProcess } from './process.js';
import type { PageRange } from './types.js';

/**
 * A PDF of each range of pages. The same attachment and ranges always give the same bytes.
 * It runs under the limits for reading a document, and throws a usage error that names `source`.
 */
export async function splitPdf(
  attachment: Attachment,
  ranges: PageRange[],
  source: string,
): Promise<Attachment[]> {
  const outside = ranges.find(([first, last]) => !(first >= 1 && first <= last && last <= attachment.pages));
  if (outside) throw new RangeError(`${source} has no pages ${outside.join(' to ')}.`);
  const process = new ParserProcess();
  try {
    const result = await process.parse({ parser: 'split', bytes: attachment.bytes, ranges });
    if ('refusal' in result) throw new Unreadable(source, result.refusal.what, result.refusal.remedy);
    return result.parts.map((part) => ({ ...attachment, ...part.attachment }));
  } finally {
    process.close();
  }
}
