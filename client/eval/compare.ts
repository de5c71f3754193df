/** Two sets of answers to the same rows. */

import { usageError } from '../../core/errors.js';
import { isRight } from '../../core/eval/score.js';
import type { Truth } from '../../core/eval/truth.js';
import { truthNeeded, WRONG } from '../../core/eval/truth.js';
import { isSame } from '../../core/eval/values.js';
import { mcNemarExact } from '../../core/statistics.js';
import { count, counted } from '../../core/text/counts.js';
import { costsByKey } from '../../db/batch/evaluation.js';
import type { Db } from '../../db/postgres/query.js';
import type { Comparison } from '../../schema/batch/evaluation.js';
import type { AnsweredRow, Answers } from './rows.js';
import { answeredRows, exampleOf } from './rows.js';

const MOST_DIFFERENCES = 1000;

type Kept = Pick<AnsweredRow, 'answer' | 'hasFailed'> & { request: string };

export interface Comparer {
  add(row: AnsweredRow, truth: Truth | undefined): void;
  finish(): { comparison: Comparison; warnings: string[] };
}

/** The tally of one of the two. A request is paid for once, however many rows share it. */
async function sideOf(db: Db, { revision, pass }: Answers) {
  const costs = await costsByKey(db, revision.jobId, pass);
  const side = { job: revision.jobId, revision: revision.number, model: pass.brief.model };
  let dollars: number | null = 0;
  let correct = 0;
  return {
    keep: ({ answer, hasFailed, answeredBy, key }: AnsweredRow): Kept => ({
      answer,
      hasFailed,
      request: (answeredBy ?? revision.jobId) + key.toString('hex'),
    }),
    /** Returns whether the row is right. */
    add({ answer, hasFailed, request }: Kept, truth: Truth | undefined): boolean {
      const cost = costs.get(request);
      costs.delete(request);
      dollars = dollars === null || cost === null ? null : dollars + (cost ?? 0);
      const right = truth !== undefined && isRight(hasFailed ? undefined : answer, truth);
      correct += Number(right);
      return right;
    },
    summary: (scored: number): Comparison['own'] => ({
      ...side,
      accuracy: scored === 0 ? null : correct / scored,
      dollars,
    }),
  };
}

export async function comparer(db: Db, own: Answers, other: Answers): Promise<Comparer> {
  const [ours, theirs] = [await sideOf(db, own), await sideOf(db, other)];
  const others = new Map<string, Kept>();
  for await (const row of answeredRows(db, other)) others.set(row.fingerprint, theirs.keep(row));
  const tally = { shared: 0, agreed: 0, scored: 0, better: 0, worse: 0, reused: 0 };
  const differences: Comparison['differences'] = [];
  return {
    add(row, truth) {
      const [mine, before] = [ours.keep(row), others.get(row.fingerprint)];
      if (before === undefined) return;
      const agrees = mine.hasFailed === before.hasFailed && isSame(mine.answer, before.answer);
      if (truth === WRONG && !agrees) throw truthNeeded(row);
      const [isNow, was] = [ours.add(mine, truth), theirs.add(before, truth)];
      tally.shared++;
      tally.agreed += Number(agrees);
      tally.scored += Number(truth !== undefined);
      tally.better += Number(isNow && !was);
      tally.worse += Number(was && !isNow);
      tally.reused += Number(mine.request === before.request && !mine.hasFailed);
      if (!agrees && differences.length < MOST_DIFFERENCES)
        differences.push({
          ...exampleOf(row),
          answer: mine.answer,
          other: before.answer,
          ...(truth !== undefined && truth !== WRONG && { truth }),
        });
    },
    finish() {
      const { shared, agreed, scored, better, worse, reused } = tally;
      if (shared === 0)
        throw usageError(
          'nothing-shared',
          `Jobs ${own.revision.jobId} and ${other.revision.jobId} have no finished row in common.`,
          'Rows are matched by their id and text. Run both on the same input, with the same --sample.',
        );
      const test =
        scored === 0
          ? { better: null, worse: null, p: null }
          : { better, worse, p: mcNemarExact(better, worse) };
      const warning = `${count(reused)} of the ${counted(shared, 'shared row')} have one stored answer in both, since their request was the same. To compare separate answers, as for packed against unpacked, run one job with --fresh.`;
      return {
        comparison: {
          shared,
          agreed,
          agreement: agreed / shared,
          ...test,
          own: ours.summary(scored),
          other: theirs.summary(scored),
          differences,
        },
        warnings: reused > 0 ? [warning] : [],
      };
    },
  };
}
