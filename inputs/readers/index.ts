import { isUnicode } from '../../core/text/decode.js';
import { CONVERT, hasManyControls, refuseKnownBinary } from '../files/binary.js';
import { extensionOf, Unreadable } from '../files/file.js';
import type { Unpacked } from '../files/unpack.js';
import type { Reading } from '../reading.js';
import { badEncoding, decode, encodingOf, readSample } from '../text/decode.js';
import { readCsv } from './csv.js';
import { readDocx, readImage, readPdf } from './documents.js';
import { readHtml } from './html.js';
import { readJson } from './json.js';
import { readParquet } from './parquet.js';
import { type Content, type DecodedText, HEAD_SIZE, type Reader } from './reader.js';
import { readText } from './text.js';
import { readXlsx } from './xlsx.js';

/** Tried in order. Binary formats come first, because decoding a binary file as text is an error. */
export const READERS = {
  xlsx: readXlsx,
  parquet: readParquet,
  pdf: readPdf,
  docx: readDocx,
  image: readImage,
  json: readJson,
  html: readHtml,
  csv: readCsv,
  text: readText,
} satisfies Record<string, Reader>;

export const UNKNOWN_FORMAT = 'not a table, a document or a chat export (--include reads it as text)';

/** Finds a file's reader and sets `reading.report.format`, or throws `Unreadable`. */
export async function detect(unpacked: Unpacked, reading: Reading): Promise<Content> {
  const { file } = unpacked;
  if (!file.named && /\/\.[^/]*$/.test(file.path)) throw new Unreadable(file.source, 'a hidden file', '');
  let decoded: Promise<DecodedText> | undefined;
  const decodeOnce = (): Promise<DecodedText> => {
    decoded ??= decodeFile(unpacked, reading);
    return decoded;
  };
  for (const reader of Object.values(READERS)) {
    const content = await reader({ ...unpacked, extension: extensionOf(file), reading, decode: decodeOnce });
    if (content === undefined) continue;
    reading.report.format = content.format;
    return content;
  }
  throw new Unreadable(file.source, UNKNOWN_FORMAT, '');
}

async function decodeFile({ file, magic, document }: Unpacked, reading: Reading): Promise<DecodedText> {
  if (document) throw new Unreadable(file.source, document.what, 'Save it as xlsx, CSV, PDF or docx first.');
  refuseKnownBinary(file.source, magic);
  const mayBeBinary = hasManyControls(magic);
  const encoding = encodingOf(mayBeBinary ? magic : await readSample(file), reading);
  if (mayBeBinary && !isUnicode(encoding ?? '')) throw new Unreadable(file.source, 'a binary file', CONVERT);
  if (encoding === null)
    throw badEncoding(`${file.source} is not UTF-8, and its encoding cannot be detected.`);
  const text = (): AsyncIterable<string> => decode(file.bytes(), encoding, file.source);
  let head = '';
  for await (const chunk of text()) {
    head += head === '' && !/\S/.test(chunk) ? '' : chunk;
    if (head.length >= HEAD_SIZE) break;
  }
  if (head === '') throw new Unreadable(file.source, 'empty', 'Check the export or command that made it.');
  // Tabs stay, since a TSV file may open with an empty cell.
  return { head: head.replace(/^[^\S\t]+/, ''), text };
}
