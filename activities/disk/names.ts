import { hashText } from '../../core/hash.js';
import { INDEX_FILE, RESULTS_FILE, SUMMARIES_FOLDER, stepFile } from '../../core/jobs/folder-marker.js';
import type { Step } from '../../schema/batch/steps.js';

const MOST_NAME_BYTES = 180;

/** A generation's files. No source can name a path outside `summaries/`, or share a file with another. */
export function fileNames(sources: string[], hasIndex: boolean): { path: string; source: string | null }[] {
  const taken = new Set<string>();
  const summaries = sources.map((source) => {
    const plain = flatten(source);
    let name = plain;
    // Some file systems ignore case and Unicode form.
    for (let copy = 2; taken.has(fold(name)); copy++) name = `${plain}-${copy}`;
    taken.add(fold(name));
    return { path: `${SUMMARIES_FOLDER}/${name}.md`, source };
  });
  const fixed = hasIndex ? [RESULTS_FILE, INDEX_FILE] : [RESULTS_FILE];
  return [...fixed.map((path) => ({ path, source: null })), ...summaries];
}

function fold(name: string): string {
  return name.normalize('NFC').toLowerCase();
}

function flatten(source: string): string {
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

export function stepFileNames(steps: Step[]): { path: string; source: null }[] {
  const paths = [RESULTS_FILE, ...steps.flatMap(({ name }) => (name === null ? [] : [stepFile(name)]))];
  return paths.map((path) => ({ path, source: null }));
}
