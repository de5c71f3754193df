import { isUtf8 } from 'node:buffer';
import { analyse } from 'chardet';
import iconv from 'iconv-lite';
import type { Reading } from '../reading.js';
import { wholeCharacters } from './decode.js';

type Decoder = { write(bytes: Buffer): string; end(): string | undefined };

/** One valid UTF-8 character beyond ASCII, in bytes read as Latin-1. */
const UTF8 =
  /[\xc2-\xdf][\x80-\xbf]|\xe0[\xa0-\xbf][\x80-\xbf]|\xed[\x80-\x9f][\x80-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/g;
const HIGH = /[\x80-\xff]/g;
/** The code pages that Windows saves in for scripts other than Latin, under chardet's names. */
const OTHER_SCRIPTS =
  /^(Shift_JIS|EUC-JP|EUC-KR|GB18030|Big5|KOI8-R|windows-125[1356]|ISO-8859-7|windows-874)$/;

export function namedDecoder(encoding: string): Decoder {
  return iconv.getDecoder(encoding as iconv.Encoding);
}

/** For a file whose `sample` is not UTF-8. Undefined if no encoding is likely. */
export function legacyDecoder(sample: Buffer, sawUtf8: boolean, reading: Reading): Decoder | undefined {
  const bytes = sample.toString('latin1');
  const high = count(bytes, HIGH);
  const stray = count(bytes.replace(UTF8, ''), HIGH);
  if (sawUtf8 || stray * 5 < high) {
    reading.warn('some bytes are not UTF-8, and were read as Windows-1252. Check the accented letters.');
    return western('windows-1252');
  }
  // Accents stand among ASCII letters; other scripts come in runs.
  const runs = (bytes.match(/[\x80-\xff]{3,}/g) ?? []).filter((run) => new Set(run).size > 2);
  const encoding = runs.join('').length * 5 > high * 2 ? otherScript(bytes) : westernEncoding(bytes);
  if (encoding === undefined) return undefined;
  reading.warn(`not UTF-8, so it was read as ${encoding}. If its letters look wrong, save it as UTF-8.`);
  return encoding === 'Windows-1252' || encoding === 'MacRoman' ? western(encoding) : namedDecoder(encoding);
}

function otherScript(bytes: string): string | undefined {
  const words = bytes.match(/[\x80-\xff][\x40-\xff]*/g) ?? [];
  const matches = analyse(Buffer.from(words.join(' '), 'latin1'));
  const [best, second] = matches.filter((match) => OTHER_SCRIPTS.test(match.name));
  return best && best.confidence >= 15 && best.confidence > (second?.confidence ?? 0) ? best.name : undefined;
}

/** Mac Roman keeps its small accented letters where Windows-1252 has rare signs. */
function westernEncoding(bytes: string): string {
  const mac = count(bytes, /[a-z][\x87-\x90\x9a\x9f]|[\x87-\x90\x9f][a-z]/g);
  return mac > count(bytes, /[\x91-\x97\xe0-\xff]/g) ? 'MacRoman' : 'Windows-1252';
}

/** Works a line at a time, since files that were joined or appended to mix UTF-8 with the old encoding. */
function western(encoding: string): Decoder {
  const old = (bytes: string): string => iconv.decode(Buffer.from(bytes, 'latin1'), encoding);
  const pieces = new RegExp(`(${UTF8.source})|${HIGH.source}`, 'g');
  const line = (bytes: string): string => {
    const buffer = Buffer.from(bytes, 'latin1');
    if (isUtf8(buffer)) return buffer.toString();
    if (count(bytes, UTF8) <= count(bytes.replace(UTF8, ''), HIGH)) return old(bytes);
    return bytes.replace(pieces, (piece, valid) =>
      valid ? Buffer.from(piece, 'latin1').toString() : old(piece),
    );
  };
  const convert = (bytes: Buffer): string => bytes.toString('latin1').replace(/[\x80-\xff][^\r\n]*/g, line);
  let held: Buffer = Buffer.alloc(0);
  return {
    write(chunk) {
      const bytes = Buffer.concat([held, chunk]);
      held = bytes.subarray(wholeCharacters(bytes));
      return convert(bytes.subarray(0, bytes.length - held.length));
    },
    end: () => convert(held),
  };
}

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}
