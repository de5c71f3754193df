import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { parse as parseCsv } from 'csv-parse/sync';
import { parse as parseYaml } from 'yaml';
import { messageOf } from '../../../../schema/errors.js';
import { Refusal } from '../output/outcome.js';
import { linesOf } from '../output/pages.js';
import { locate } from '../paths.js';
import { existingFile } from '../tools/reading.js';

/** A line of Markdown or plain text. */
export interface Line {
  number: number;
  text: string;
  code: boolean;
  heading?: { level: number; title: string };
  /** `Name: value`, perhaps in bold or in a list. */
  field?: { name: string; value: string };
}

const LARGEST_BYTES = 64 * 2 ** 20;
const FIELD = /^(?:[-*+] )?(\*\*|__|)(\p{L}[\p{L}\d _./-]{0,40}?)(?::\1|\1:)(?:\s+(.*))?$/u;

export async function textAt(root: string, path: string): Promise<string> {
  const place = locate(root, path);
  if (existingFile(place).size > LARGEST_BYTES)
    throw new Refusal('too-large', `${path} is too large to check.`);
  return (await readFile(place.absolute, 'utf8')).replace(/^\uFEFF/, '');
}

/** The value of a structured file, or undefined for any other kind. */
export function dataOf(path: string, text: string): unknown {
  try {
    switch (extname(path).toLowerCase()) {
      case '.json':
        return JSON.parse(text);
      case '.jsonl':
      case '.ndjson':
        return linesOf(text).flatMap((line): unknown[] => (line.trim() === '' ? [] : [JSON.parse(line)]));
      case '.yaml':
      case '.yml':
        return parseYaml(text, { logLevel: 'error' });
      case '.csv':
        return parseCsv(text, { columns: true, skip_empty_lines: true });
      default:
        return undefined;
    }
  } catch (error) {
    throw new Refusal('malformed', `${path} cannot be parsed: ${messageOf(error)}`);
  }
}

export function outlineOf(text: string): Line[] {
  let fence: string | undefined;
  return linesOf(text).map((raw, index): Line => {
    const line = { number: index + 1, text: raw.trim() };
    const mark = /^(`{3,}(?=[^`]*$)|~{3,})/.exec(line.text)?.[1];
    if (fence !== undefined || mark !== undefined) {
      fence = fence === undefined ? mark : mark?.startsWith(fence) ? undefined : fence;
      return { ...line, text: mark === undefined ? raw : '', code: true };
    }
    const [, hashes, title = ''] = /^(#{1,6})\s+(.*)$/.exec(line.text) ?? [];
    if (hashes !== undefined) return { ...line, code: false, heading: { level: hashes.length, title } };
    const [, , name, value = ''] = FIELD.exec(line.text) ?? [];
    return { ...line, code: false, ...(name !== undefined && { field: { name, value } }) };
  });
}

/** The lines below a heading, down to the next one that is not part of it. */
export function sectionAt(lines: readonly Line[], { number, heading }: Line): Line[] {
  const end = lines.findIndex(
    (line) => line.number > number && (line.heading?.level ?? 7) <= (heading?.level ?? 0),
  );
  return lines.slice(number, end < 0 ? undefined : end);
}

export function sameName(a: string, b: string): boolean {
  const fold = (name: string): string =>
    name
      .toLowerCase()
      .replace(/[\s_*:-]+/g, ' ')
      .trim();
  return fold(a) === fold(b);
}
