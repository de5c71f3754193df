import { Unreadable } from './file.js';

export const CONVERT =
  'Stint reads JSONL, JSON, CSV, TSV, xlsx, Parquet, PDF, docx, HTML, text and chat exports; convert it to one of those.';
const UNPACK = 'Unpack it and name the folder, or pack it as a zip.';

export const IMAGE_SIGNATURE = /^(89504e47|ffd8ff|474946383[79]61|49492a00|4d4d002a|52494646.{8}57454250)/;

// Not file-type: it takes text that starts with "BMI", "ID3" or "the free" for an image, audio or video.
/** Signatures, matched against the first bytes in hexadecimal. */
const KINDS: [RegExp, string, string][] = [
  [
    /^(4944330[234]|4f67675300|664c614300|52494646.{8}(57415645|41564920)|1a45dfa3|0000.{4}66747970)/,
    'audio, video or a photo',
    CONVERT,
  ],
  [/^d0cf11e0/, 'an old or password-protected Office file', 'Save it as xlsx or docx, without a password.'],
  [/^7b5c727466/, 'an RTF document', 'Save it as docx or plain text.'],
  [/^53514c69746520666f726d6174203300/, 'an SQLite database', 'Export the table as CSV or JSONL.'],
  [/^(377abcaf271c|526172211a07|fd377a585a00|425a683.314159)/, 'a 7z, RAR, xz or bzip2 archive', UNPACK],
  [/^.{514}7573746172(00|202000)/, 'a tar archive', UNPACK],
];

export function refuseKnownBinary(source: string, head: Buffer): void {
  const hex = head.toString('hex', 0, 300);
  const kind = KINDS.find(([signature]) => signature.test(hex));
  if (kind) throw new Unreadable(source, kind[1], kind[2]);
}

// Not isbinaryfile: it calls text in Windows-1251 and in Shift JIS binary.
/** True of a binary file, and of UTF-16. It goes by their share, since text may hold a few control bytes. */
export function hasManyControls(head: Buffer): boolean {
  const controls = head.filter((byte) => byte < 9 || (byte > 13 && byte < 32 && byte !== 27)).length;
  // The last character may be cut short.
  const share = head.toString().slice(0, -1).includes('\ufffd') ? 0.02 : 0.3;
  return controls > Math.max(2, head.length * share);
}
