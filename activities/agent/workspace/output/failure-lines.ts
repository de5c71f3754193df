const PASSING =
  /^\s*(ok\b|[✓✔√]|PASS(ED)?\b|--- PASS|=== RUN|# Subtest)|(\.\.\.? ?ok|\bPASSED( +\[ *\d+%\])?)\s*$/;
const NONE = /\b(0|no) (fail|error)\w*|\b(fail|error)\w*[:= ]+0\b/gi;
const FAILING =
  /^\s*not ok\b|[✖✗✘×●] |\b(FAIL(ED|URES?)?|FATAL|Traceback|Segmentation fault)\b|\bpanic(:|ked)|(Error|Exception)( \[\w+\])?:|\berror(\[\w+\]| TS\d+)?:|\bfatal:|^E {2,}/;
const SUSPECT =
  /\b(errors?|fail(s|ed|ing|ures?)?|exception|assert\w*|expected|cannot|denied|refused|not found|no such|timed out|killed|read-only)\b|ERR!/i;
/** Where a failure arose: pytest's heading, failing statement, error and `file:line:`, and a frame of a Python traceback. */
const PLACE = /^_{3,} .+ _{3,}$|^> {3}|^E {3,7}\S|^[\w./-]+\.\w+:\d+: |^\s*File ".+", line \d+/;
const NOISE =
  /^\s*(---|\.\.\.|duration_ms:.*|(failureT|t)ype: '\w+'|stack: \|-)?\s*$|\bnode:(internal|async_hooks)|^\s*at .*node_modules/;
const DETAIL_LINES = 20;
const MOST_REPEATS = 3;
const RARE = 10;
/** Only this much of a line is matched, which bounds the cost. */
const MATCHED_CHARACTERS = 2000;

/** The position of the word that marks a line as a failure. */
export function failurePosition(line: string): number {
  const index = line.search(FAILING);
  return index < 0 ? Math.max(0, line.search(SUSPECT)) : index;
}

function withoutNumbers(line: string): string {
  return line.slice(0, 200).replace(/\d+/g, '0');
}

/** Keeps only the first few of lines that differ in nothing but their numbers. */
function withoutRepeats(lines: readonly string[], indexes: readonly number[]): number[] {
  const seen = new Map<string, number>();
  return indexes.filter((index) => {
    const form = withoutNumbers(lines[index] ?? '');
    seen.set(form, (seen.get(form) ?? 0) + 1);
    return (seen.get(form) ?? 0) <= MOST_REPEATS;
  });
}

/** What explains a failing line: the indented lines below it, and the place that a compiler or Node names above it. */
function detailsOf(lines: readonly string[], index: number): number[] {
  const indent = (line: string): number => line.search(/\S|$/);
  const depth = indent(lines[index] ?? '');
  const details: number[] = [];
  for (let at = index + 1; at < Math.min(lines.length, index + 3 * DETAIL_LINES); at++) {
    const line = (lines[at] ?? '').slice(0, MATCHED_CHARACTERS);
    if (NOISE.test(line)) continue;
    if (PASSING.test(line) || (indent(line) <= depth && !/^\s*([-+>] |\d+ *\|)/.test(line))) break;
    details.push(at);
  }
  const caret = [index - 1, index - 2].find((at) => at >= 2 && /^\s*\^+\s*$/.test(lines[at] ?? ''));
  return [...(caret === undefined ? [] : [caret - 2, caret - 1]), ...details.slice(0, DETAIL_LINES)];
}

/** In an output that mostly repeats itself, the few lines that do not, whatever their words. */
function rare(lines: readonly string[]): number[] {
  const forms = lines.map(withoutNumbers);
  const counts = new Map<string, number>();
  for (const form of forms) counts.set(form, (counts.get(form) ?? 0) + 1);
  const single = forms.flatMap((form, index) =>
    counts.get(form) === 1 && !PASSING.test(form) && !NOISE.test(form) ? [index] : [],
  );
  return single.length <= RARE ? single : [];
}

/** The indexes of the lines that say what went wrong, most useful first. `failing` lists the definite failures. */
export function rankFailureLines(lines: readonly string[]): { ranked: number[]; failing: number[] } {
  const judged = lines.map((line) =>
    PASSING.test(line.slice(0, MATCHED_CHARACTERS)) ? '' : line.replace(NONE, ''),
  );
  const matching = (pattern: RegExp): number[] =>
    judged.flatMap((line, index) => (pattern.test(line) ? [index] : []));
  const failing = matching(FAILING);
  const distinct = withoutRepeats(lines, failing).slice(0, 200);
  const explained = (index: number): number[] => [index, ...detailsOf(lines, index)];
  const places = matching(PLACE).filter((index) => !/site-packages|node_modules/.test(lines[index] ?? ''));
  const suspect = withoutRepeats(lines, matching(SUSPECT)).slice(0, 200);
  const ranked = [
    ...distinct.slice(0, 1).flatMap(explained),
    ...distinct.slice(-1),
    ...places.slice(0, 12),
    ...distinct.slice(0, 15),
    ...rare(lines),
    ...places.slice(0, 45),
    ...distinct.flatMap(explained),

    ...suspect.flatMap(explained),
  ];
  return { ranked, failing };
}
