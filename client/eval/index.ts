import { usageError } from '../../core/errors.js';
import { Scorer } from '../../core/eval/score.js';
import type { TruthSource } from '../../core/eval/truth.js';
import { columnTruth } from '../../core/eval/truth.js';
import { shapeOf } from '../../core/eval/values.js';
import { hasRecords, requireKind } from '../../core/jobs/kinds.js';
import { clip } from '../../core/text/clip.js';
import { counted } from '../../core/text/counts.js';
import { inSnapshot } from '../../db/batch/export.js';
import { countsOf } from '../../db/batch/passes.js';
import { getJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import { only } from '../../db/postgres/query.js';
import type { EvalRequest, Evaluation } from '../../schema/batch/evaluation.js';
import { findRevision } from '../results/read.js';
import { stepPass } from '../results/steps.js';
import type { Session } from '../session.js';
import { comparer } from './compare.js';
import type { Answers } from './rows.js';
import { answeredRows, answersOf, exampleOf } from './rows.js';
import { readSheet, sheetTruth } from './sheet.js';

/** Scores a step's answers against a truth, compares them with another job's, or both. It makes no call. */
export async function evaluate(session: Session, jobId: string, request: EvalRequest): Promise<Evaluation> {
  const { from, against } = request;
  const columns = [request.truth ?? []].flat();
  if (columns.length > 0 ? from !== undefined : (from ?? against) === undefined)
    throw usageError(
      'bad-usage',
      'Give one source of right answers, or something to compare with.',
      '--truth names a column, --from a filled-in sheet, and --against a job. --sample N --out review.xlsx writes a sheet.',
    );
  const sheet = from === undefined ? undefined : await readSheet(from);
  return inSnapshot(session.ledger, async (db) => {
    const own = await answersOf(db, jobId, request);
    const { revision, pass } = own;
    const shape = shapeOf(pass.brief);
    const other = against && (await otherAnswers(db, own, against));
    const steps = [own, other ?? []].flat().map((each) => each.revision.steps.slice(0, each.pass.step + 1));
    const truths: TruthSource | undefined = sheet
      ? sheetTruth(sheet, shape, 'score')
      : columns.length > 0
        ? columnTruth(columns, shape, steps)
        : undefined;
    const comparing = other && (await comparer(db, own, other));
    const scorer = new Scorer(shape);
    let failed = 0;
    let unasked = 0;
    for await (const row of answeredRows(db, own, () => unasked++)) {
      const truth = truths?.of(row);
      comparing?.add(row, truth);
      if (truth === undefined) continue;
      scorer.add(row.hasFailed ? undefined : row.answer, truth, exampleOf(row));
      failed += Number(row.hasFailed);
    }
    const warnings = [
      ...(truths?.finish() ?? []),
      ...[scorer, ...scorer.fields.values()].flatMap(impossibleTruths),
    ];
    const pending = pass.total - countsOf(pass).done;
    if (pending > 0) warnings.push(`The job is unfinished: ${counted(pending, 'pending row')} left out.`);
    if (unasked > 0)
      warnings.push(
        `Left out: ${counted(unasked, 'corrected row')} that this revision never sent. Those may be the hardest; \`stint run --drop-corrections\` or a --sample asks them again.`,
      );
    const compared = comparing?.finish();
    const fields = [...scorer.fields]
      .map(([field, { score }]) => ({ field, ...score }))
      .filter(({ total }) => total > 0);
    // One scored field stands for the whole answer.
    const { labels, confusions } = fields.length === 1 ? only(fields) : scorer.score;
    return {
      job: jobId,
      revision: revision.number,
      step: pass.name,
      ...scorer.score,
      labels,
      confusions,
      failed,
      fields,
      against: compared?.comparison ?? null,
      warnings: [...warnings, ...(compared?.warnings ?? [])],
    };
  });
}

/** The step of the same name, if the other job has one, and otherwise its last. */
async function otherAnswers(
  db: Db,
  own: Answers,
  { job = own.revision.jobId, revision }: NonNullable<EvalRequest['against']>,
): Promise<Answers> {
  requireKind(await getJob(db, job), hasRecords);
  const other = await findRevision(db, job, revision);
  if (other.id === own.revision.id)
    throw usageError(
      'bad-usage',
      'That would compare the answers with themselves.',
      `Name another job, or an earlier revision: \`stint revisions ${job}\` lists them.`,
    );
  const step = other.steps.find(({ name }) => name === own.pass.name)?.name ?? undefined;
  return { revision: other, pass: stepPass(other, step) };
}

function impossibleTruths({ impossible: { values, rows, isAll } }: Scorer): string[] {
  const listed = values
    .slice(0, 5)
    .map((value) => JSON.stringify(clip(value, 40)))
    .join(', ');
  if (isAll)
    throw usageError(
      'bad-truth',
      `No truth is one of the answers that the job can give. They include ${listed}.`,
      "Name the column that has the job's labels.",
    );
  return rows === 0
    ? []
    : [`In ${counted(rows, 'row')} the truth is not an answer that the job can give: ${listed}.`];
}
