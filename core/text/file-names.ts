/** Names of files, made from text that may hold anything. */
import { hashText } from '../hash.js';

const MOST_NAME_BYTES = 180;

export function foldedName(name: string): string {
  return name.normalize('NFC').toLowerCase();
}

export function safeName(source: string): string {
  const name = source
    .toWellFormed()
    .replace(/[/\\]+/g, '__')
    .replace(/[\p{C}<>:"|?*\u2028\u2029]|^[. ]|^$/gu, '_');
  if (Buffer.byteLength(name) <= MOST_NAME_BYTES) return name;
  const end = Buffer.from(name)
    .subarray(-MOST_NAME_BYTES)
    .toString()
    .replace(/^\ufffd+/, '');
  return `${hashText(source).toString('hex', 0, 4)}-${end}`;
}
