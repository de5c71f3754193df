/** Reads the answers that a person has edited in results.jsonl. The file is input here; workers rewrite it. */
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { compileChecker } from '../../core/answers/checker.js';
import { type StintError, usageError } from '../../core/errors.js';
import { sha256 } from '../../core/hash.js';
import { RESULTS_FILE, stepFile } from '../../core/jobs/folder-marker.js';
import { identityOf } from '../../core/steps/corrections.js';
import { questionMaker } from '../../core/templates/question.js';
import { checkedText } from '../../core/templates/template.js';
import { duplicatesOf, type Edit } from '../../db/batch/corrections.js';
import { latestGeneration } from '../../db/batch/generations.js';
import type { Pass } from '../../db/batch/passes.js';
import { getRevision, publishedPasses, resultsPass } from '../../db/batch/passes.js';
import { readRecords } from '../../db/batch/records.js';
import { type FinishedRecord, readFinished } from '../../db/batch/results.js';
import { getJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { Json } from '../../schema/json.js';
import type { Session } from '../session.js';

const MOST_PROBLEMS = 20;

/** The edits in a job's results.jsonl and its steps' files, each held to its schema and checks. Any problem refuses them all. */
export async function readEdits(session: Session, jobId: string): Promise<Edit[]> {
  const { db } = session.ledger;
  const { out } = await getJob(db, jobId);
  const generation = await latestGeneration(db, jobId);
  if (generation === undefined) throw refusal(RESULTS_FILE, [`${join(out, RESULTS_FILE)} is missing`]);
  const revision = await getRevision(db, generation.revisionId);
  const edits: Edit[] = [];
  let cursor = generation.cursor;
  for (const pass of publishedPasses(revision)) {
    const files = [
      ...(pass.name === null ? [] : [stepFile(pass.name)]),
      ...(pass === resultsPass(revision) ? [RESULTS_FILE] : []),
    ];
    const outputs = new Map<number, Json>();
    for (const file of files) {
      for (const [index, output] of await editedOutputs(db, pass, {
        out,
        file,
        cursor,
        sealed: generation.sealed,
      })) {
        if (outputs.has(index) && !isDeepStrictEqual(outputs.get(index), output))
          throw refusal(file, [`line ${index + 1}: ${files[0]} has a different correction for it`]);
        outputs.set(index, output);
      }
    }
    if (outputs.size > 0)
      edits.push(
        ...(await toEdits(db, jobId, pass, outputs, (problems) => refusal(files.at(-1) ?? '', problems))),
      );
    cursor = Math.max(0, cursor - pass.total);
  }
  return edits;
}

/** `cursor` is how many of the pass's rows have been published, or more. */
async function editedOutputs(
  db: Db,
  pass: Pass,
  { out, file, cursor, sealed }: { out: string; file: string; cursor: number; sealed: boolean },
): Promise<Map<number, Json>> {
  const path = join(out, file);
  if (!existsSync(path)) throw refusal(file, [`${path} is missing`]);
  const outputs = new Map<number, Json>();
  const problems: string[] = [];
  const lines = linesOf(path);
  for await (const claimed of published(db, pass, cursor)) {
    const { value: line } = await lines.next();
    const found = compareLine(claimed, line);
    if (found === null) continue;
    if ('output' in found) outputs.set(claimed.index, found.output);
    else problems.push(`line ${claimed.index + 1}, record ${claimed.index}: ${found.problem}`);
    if ('losesPlace' in found || problems.length === MOST_PROBLEMS) break;
  }
  if (problems.length === 0 && sealed && !(await lines.next()).done)
    problems.push('there are lines after the last record');
  await lines.return(undefined);
  if (problems.length > 0) throw refusal(file, problems);
  return outputs;
}

function refusal(file: string, problems: string[]): StintError {
  return usageError(
    'bad-corrections',
    [
      `The edits to ${file} cannot be accepted, and nothing has been changed:`,
      ...problems.slice(0, MOST_PROBLEMS),
    ].join('\n  '),
    'Change only "output", and keep one line for each record. Without --accept, repair keeps a copy and rebuilds the file.',
  );
}

async function* published(db: Db, pass: Pass, cursor: number): AsyncGenerator<FinishedRecord> {
  for (let from = 0; from < cursor; ) {
    const page = await readFinished(db, pass, from);
    if (page.length === 0) return;
    yield* page.slice(0, cursor - from);
    from += page.length;
  }
}

/** The lines that are not blank. An editor may have added a byte-order mark or carriage returns. */
async function* linesOf(path: string): AsyncGenerator<string, undefined> {
  let rest = '';
  for await (const chunk of createReadStream(path, 'utf8')) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    yield* lines.map((line) => line.trim()).filter(Boolean);
  }
  if (rest.trim() !== '') yield rest.trim();
}

/** Null if the line says what the ledger does, however it is spaced. */
function compareLine(
  claimed: FinishedRecord,
  line: string | undefined,
): { output: Json } | { problem: string; losesPlace?: true } | null {
  if (line === undefined) return { problem: 'the file ends before it', losesPlace: true };
  let found: Record<string, Json>;
  try {
    found = { ...JSON.parse(line) };
  } catch {
    return { problem: 'not valid JSON' };
  }
  if (found.index !== claimed.index)
    return { problem: `found record ${JSON.stringify(found.index)} in its place`, losesPlace: true };

  const { role: _role, ...expected }: Record<string, Json> = { ...claimed };
  // Marks follow from the ledger, and a file in the first format has none.
  const changed = Object.keys({ ...expected, ...found }).filter(
    (key) => key !== 'corrected' && key !== 'earlierBrief' && !isDeepStrictEqual(expected[key], found[key]),
  );
  // Whoever fills in a failed record may well tidy these too; they follow from the output.
  const allowed = changed.includes('output') ? ['output', 'status', 'error', 'duplicateOf'] : [];
  const other = changed.find((key) => !allowed.includes(key));
  if (other !== undefined) return { problem: `"${other}" was changed` };
  return changed.length === 0 ? null : { output: found.output ?? null };
}

/** Holds the outputs that a person gave, by the index of their rows, to the step's checks. */
export async function toEdits(
  db: Db,
  jobId: string,
  pass: Pass,
  outputs: Map<number, Json>,
  refuse: (problems: string[]) => StintError,
): Promise<Edit[]> {
  // A duplicate carries its original's output, unless it was edited too.
  for (const { index, original } of await duplicatesOf(db, pass.id, [...outputs.keys()])) {
    if (!outputs.has(index)) outputs.set(index, outputs.get(original) ?? null);
  }
  const [makeQuestion, checker] = [questionMaker(pass.brief), await compileChecker(pass.brief)];
  const edits = new Map<string, Edit>();
  const problems: string[] = [];
  for (const record of await readRecords(db, jobId, pass, [...outputs.keys()])) {
    const where = `record ${record.index}${record.id === null ? '' : ` (${record.id})`}`;
    if (record.key.length === 0 || record.status === 'skipped') {
      problems.push(`${where}: it was never asked, so it has no answer to correct`);
      continue;
    }
    const judged = checker.accept(
      outputs.get(record.index) ?? null,
      checkedText(makeQuestion(record).question),
    );
    if ('error' in judged) {
      problems.push(`${where}: ${judged.error}`);
      continue;
    }
    const [identity, key] = [
      identityOf(record, pass.name),
      sha256('correction', record.key, JSON.stringify(judged.output)),
    ];
    const edit = edits.get(identity.toString('hex')) ?? {
      identity,
      key,
      output: judged.output,
      step: pass.step,
      indexes: [],
    };
    if (isDeepStrictEqual(edit.output, judged.output)) edit.indexes.push(record.index);
    else
      problems.push(
        `${where}: record ${edit.indexes[0]} has the same id and text, and a different correction`,
      );
    edits.set(identity.toString('hex'), edit);
  }
  if (problems.length > 0) throw refuse(problems.slice(0, MOST_PROBLEMS));
  return [...edits.values()];
}
