import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { type StintError, usageError } from '../../core/errors.js';
import { detectEncoding, isUnicode, sampleOf } from '../../core/text/decode.js';
import type { InputFile } from '../files/file.js';
import type { Reading } from '../reading.js';

export const BAD_ENCODING = 'input-encoding';
const SAMPLE_SIZE = 32 * 1024;

export function requireKnownEncoding(name: string | undefined): void {
  if (name === undefined || (iconv.encodingExists(name) && !/^(base64|hex|binary)$/i.test(name))) return;
  throw usageError(
    'bad-usage',
    `--encoding is ${JSON.stringify(name)}, which is not an encoding that Stint knows.`,
    'Give a name such as utf-8, utf-16le, windows-1250, shift_jis or macroman.',
  );
}

/** Collects the passages that are not ASCII. The first may be far down, so this may read the whole file. */
export async function readSample(file: InputFile): Promise<Buffer> {
  let sample: Buffer = Buffer.alloc(0);
  for await (const chunk of file.bytes()) {
    sample = Buffer.concat([sample, sampleOf(chunk)]);
    // A chunk can end inside a character.
    if (sample.length >= SAMPLE_SIZE)
      return sample.subarray(0, sample.findLastIndex((byte) => byte < 0x80) + 1 || undefined);
  }
  return sample;
}

/** --encoding with a code page is ignored for Unicode files, so that a folder can mix the two. */
export function encodingOf(sample: Buffer, reading: Reading): string | null {
  const named = reading.options.encoding;
  if (named !== undefined && (isUnicode(named) || sample.length === 0)) return named;
  const found = detectEncoding(sample);
  const isUnicodeFile = found === 'utf-8' ? isUtf8(sample) : isUnicode(found ?? '');
  if (named !== undefined && !isUnicodeFile) return named;
  if (found !== null && !isUnicode(found))
    reading.warn(
      `not UTF-8, so it was read as ${found}. If that is wrong, name its encoding with --encoding.`,
    );
  return found;
}

export function badEncoding(message: string): StintError {
  return usageError(
    BAD_ENCODING,
    message,
    'Name its encoding with --encoding, such as windows-1252 (Western Europe) or windows-1250 (Central Europe), or save it as UTF-8.',
  );
}

/** Bytes to text, without any byte-order mark. Bytes that the encoding does not allow are an error. */
export async function* decode(
  bytes: AsyncIterable<Buffer>,
  encoding: string,
  source: string,
): AsyncGenerator<string> {
  // iconv-lite writes U+FFFD for a bad byte, which a Unicode file may also hold in its own right.
  const utf8 = /^utf-?8$/i.test(encoding) ? new TextDecoder('utf-8', { fatal: true }) : null;
  const other = iconv.getDecoder(encoding as iconv.Encoding);
  function convert(chunk: Buffer): string | null {
    try {
      const text = utf8?.decode(chunk, { stream: true }) ?? other.write(chunk);
      return isUnicode(encoding) || !text.includes('\ufffd') ? text : null;
    } catch {
      return null;
    }
  }
  for await (const chunk of bytes) {
    const text = convert(chunk);
    if (text === null) throw badEncoding(`${source} has bytes that are not ${encoding}.`);
    yield text;
  }
  yield other.end() ?? '';
}
