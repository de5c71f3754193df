import { INDEX_FILE, RESULTS_FILE, SUMMARIES_FOLDER, stepFile } from '../../core/jobs/folder-marker.js';
import { foldedName, safeName } from '../../core/text/file-names.js';
import type { Step } from '../../schema/batch/steps.js';

/** A generation's files. No source can name a path outside `summaries/`, or share a file with another. */
export function fileNames(
  sources: string[],
  hasIndex: boolean,
  earlier: string[] = [],
): { path: string; source: string | null }[] {
  const [taken, had] = [new Set<string>(), new Set(earlier)];
  const summaries = sources.map((source) => {
    // A file keeps the name that it has, which in a folder of 0.1.0 may end in .md.md.
    const whole = safeName(source);
    const plain = had.has(`${SUMMARIES_FOLDER}/${whole}.md`) ? whole : whole.replace(/(?<=.)\.md$/i, '');
    let name = plain;
    // Some file systems ignore case and Unicode form.
    for (let copy = 2; taken.has(foldedName(name)); copy++) name = `${plain}-${copy}`;
    taken.add(foldedName(name));
    return { path: `${SUMMARIES_FOLDER}/${name}.md`, source };
  });
  const fixed = hasIndex ? [RESULTS_FILE, INDEX_FILE] : [RESULTS_FILE];
  return [...fixed.map((path) => ({ path, source: null })), ...summaries];
}

export function stepFileNames(steps: Step[]): { path: string; source: null }[] {
  const paths = [RESULTS_FILE, ...steps.flatMap(({ name }) => (name === null ? [] : [stepFile(name)]))];
  return paths.map((path) => ({ path, source: null }));
}
