/** Reads the answers that a person has edited in results.jsonl. The file is input here; workers rewrite it. */
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { compileChecker } from '../../core/answers/checker.js';
import { type StintError, usageError } from '../../core/errors.js';
import { sha256 } from '../../core/hash.js';
import { RESULTS_FILE } from '../../core/jobs/folder-marker.js';
import { questionMaker } from '../../core/templates/question.js';
import { shownText } from '../../core/templates/template.js';
import { duplicatesOf, type Edit } from '../../db/batch/corrections.js';
import { latestGeneration } from '../../db/batch/generations.js';
import { getRevision, type Revision } from '../../db/batch/passes.js';
import { readRecords } from '../../db/batch/records.js';
import { type FinishedRecord, readFinished } from '../../db/batch/results.js';
import { getJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { InputRecord } from '../../schema/batch/record.js';
import type { Json } from '../../schema/json.js';
import type { Session } from '../session.js';

const MOST_PROBLEMS = 20;

/** A correction follows its record through renames, moves and new briefs, but not through a change of text. */
export function identityOf({ id, text, fields }: InputRecord): Buffer {
  const content =
    id === null || text === '' ? Object.entries(fields).sort(([a], [b]) => (a < b ? -1 : 1)) : null;
  return sha256(JSON.stringify([id, text, content]));
}

/** The edits in a job's results.jsonl, each held to the job's schema and checks. Any problem refuses them all. */
export async function readEdits(session: Session, jobId: string): Promise<Edit[]> {
  const { db } = session.ledger;
  const path = join((await getJob(db, jobId)).out, RESULTS_FILE);
  const generation = await latestGeneration(db, jobId);
  if (generation === undefined || !existsSync(path)) throw refusal([`${path} is missing`]);
  const revision = await getRevision(db, generation.revisionId);

  const outputs = new Map<number, Json>();
  const problems: string[] = [];
  const lines = linesOf(path);
  for await (const claimed of published(db, revision, generation.cursor)) {
    const { value: line } = await lines.next();
    const found = compareLine(claimed, line);
    if (found === null) continue;
    if ('output' in found) outputs.set(claimed.index, found.output);
    else problems.push(`line ${claimed.index + 1}, record ${claimed.index}: ${found.problem}`);
    if ('losesPlace' in found || problems.length === MOST_PROBLEMS) break;
  }
  if (problems.length === 0 && generation.sealed && !(await lines.next()).done)
    problems.push('there are lines after the last record');
  await lines.return(undefined);
  if (problems.length > 0) throw refusal(problems);
  return toEdits(db, revision, outputs);
}

function refusal(problems: string[]): StintError {
  return usageError(
    'bad-corrections',
    [
      `The edits to ${RESULTS_FILE} cannot be accepted, and nothing has been changed:`,
      ...problems.slice(0, MOST_PROBLEMS),
    ].join('\n  '),
    'Change only "output", and keep one line for each record. Without --accept, repair keeps a copy and rebuilds the file.',
  );
}

async function* published(db: Db, revision: Revision, cursor: number): AsyncGenerator<FinishedRecord> {
  for (let from = 0; from < cursor; ) {
    const page = await readFinished(db, revision.records.id, from);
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

async function toEdits(
  db: Db,
  { jobId, records: pass }: Revision,
  outputs: Map<number, Json>,
): Promise<Edit[]> {
  // A duplicate carries its original's output, unless it was edited too.
  for (const { index, original } of await duplicatesOf(db, pass.id, [...outputs.keys()])) {
    if (!outputs.has(index)) outputs.set(index, outputs.get(original) ?? null);
  }
  const [makeQuestion, checker] = [questionMaker(pass.brief), await compileChecker(pass.brief)];
  const edits = new Map<string, Edit>();
  const problems: string[] = [];
  for (const record of await readRecords(db, jobId, pass.id, [...outputs.keys()])) {
    const where = `line ${record.index + 1}, record ${record.index}`;
    const judged = checker.accept(
      outputs.get(record.index) ?? null,
      shownText(makeQuestion(record).question),
    );
    if ('error' in judged) {
      problems.push(`${where}: ${judged.error}`);
      continue;
    }
    const [identity, key] = [
      identityOf(record),
      sha256('correction', record.key, JSON.stringify(judged.output)),
    ];
    const edit = edits.get(identity.toString('hex')) ?? { identity, key, output: judged.output, indexes: [] };
    if (isDeepStrictEqual(edit.output, judged.output)) edit.indexes.push(record.index);
    else
      problems.push(
        `${where}: record ${edit.indexes[0]} has the same id and text, and a different correction`,
      );
    edits.set(identity.toString('hex'), edit);
  }
  if (problems.length > 0) throw refusal(problems);
  return [...edits.values()];
}
