/** The one place where bytes become text. */
import { isAscii, isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { chardet } from 'jschardet';
import { usageError } from '../errors.js';

/** The encodings that Windows and Excel save in. Without this list, jschardet picks rare ones for short texts. */
const ENCODINGS =
  `utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256
  cp874 cp932 cp949 gb18030 big5hkscs`.split(/\s+/);
/** A match whose confidence is this share of the best one's is as likely. */
const TIE = 0.9;

/** The passages around bytes beyond ASCII. Given the whole of a mostly English file, the library overlooks them. */
export function sampleOf(bytes: Buffer): Buffer {
  const text = isAscii(bytes) ? '' : bytes.toString('latin1');
  let [sample, end] = ['', 0];
  // One pattern that began with the characters before would be tried twenty times at every byte.
  for (const { 0: passage, index } of text.matchAll(/[\x80-\xff]+[\t-\r -~]{0,20}/g)) {
    sample += /[\t-\r -~]*$/.exec(text.slice(Math.max(end, index - 20), index)) + passage;
    end = index + passage.length;
  }
  return Buffer.from(sample, 'latin1');
}

/** Null when jschardet cannot decide: it has no match, or its best matches read the bytes differently. */
export function detectEncoding(sample: Buffer): string | null {
  // A file that begins as UTF-8 is read as that, so a stray byte further on is an error. NULs mean UTF-16.
  const [first = ''] = /[\x80-\xff]+/.exec(sample.toString('latin1')) ?? [];
  if (isUtf8(Buffer.from(first, 'latin1')) && !sample.includes(0)) return 'utf-8';
  const matches = chardet.detectAll(sample, { includeEncodings: ENCODINGS, ignoreThreshold: true });
  const best = matches
    .filter(({ confidence }) => confidence >= TIE * (matches[0]?.confidence ?? 0))
    .map(({ encoding }) => encoding?.replace(/-sig$/i, '') ?? '');
  if (!best.every(iconv.encodingExists)) return null;
  return new Set(best.map((encoding) => iconv.decode(sample, encoding))).size === 1
    ? (best[0] ?? null)
    : null;
}

export function isUnicode(encoding: string): boolean {
  return /^(utf|ucs)/i.test(encoding);
}

/** The text of a small file that a person wrote, such as a job file or a checklist, without its byte-order mark. */
export function decodeText(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes);
  const encoding = detectEncoding(sampleOf(buffer));
  if (encoding !== null && (encoding !== 'utf-8' || isUtf8(buffer))) return iconv.decode(buffer, encoding);
  throw usageError(
    'bad-encoding',
    'The file is not UTF-8, and its encoding could not be detected.',
    'Save it as UTF-8.',
  );
}
