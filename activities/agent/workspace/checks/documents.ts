import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { parse as parseCsv } from 'csv-parse/sync';
import { parse as parseYaml } from 'yaml';
import { messageOf } from '../../../../core/errors.js';
import { decodeText } from '../../../../core/text/decode.js';
import { Refusal } from '../output/outcome.js';
import { linesOf } from '../output/pages.js';
import { locate } from '../paths.js';
import { existingFile } from '../tools/reading.js';

const LARGEST_BYTES = 64 * 2 ** 20;

export async function textAt(root: string, path: string): Promise<string> {
  const place = locate(root, path);
  if (existingFile(place).size > LARGEST_BYTES)
    throw new Refusal('too-large', `${path} is too large to check.`);
  return decodeText(await readFile(place.absolute));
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
