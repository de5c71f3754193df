import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { parse as parseCsv } from 'csv-parse/sync';
import { parse as parseYaml } from 'yaml';
import { messageOf } from '../../../../core/errors.js';
import { decodeText } from '../../../../core/text/decode.js';
import { fillGlob, fillText } from '../item.js';
import { Refusal } from '../output/outcome.js';
import { linesOf } from '../output/pages.js';
import { locate } from '../paths.js';
import { existingFile } from '../tools/reading.js';
import type { Outcome } from '../types.js';
import { filesMatching } from '../walk.js';
import { type CheckContext, outcomeOfProblems } from './check.js';

const LARGEST_BYTES = 64 * 2 ** 20;

/** Each glob must match a file, and no match may have a problem. */
export async function checkEachFile(
  globs: readonly string[],
  { workspace, policy: { item } }: CheckContext,
  problemsIn: (path: string) => Promise<string[]>,
): Promise<Outcome> {
  const problems: string[] = [];
  for (const glob of globs) {
    const paths = await filesMatching(workspace.root, fillGlob(glob, item));
    if (paths.length === 0) problems.push(`${fillText(glob, item)} does not exist.`);
    for (const path of paths) problems.push(...(await problemsIn(path)));
  }
  return outcomeOfProblems(problems);
}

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
