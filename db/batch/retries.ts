/**
 * Failed records are retried as copies, in a pass of their own, so the output files stay whole and equal to
 * the ledger until the new outcomes are folded in together with the intent to rewrite them.
 */
import { sql } from 'drizzle-orm';
import { sum } from '../../core/text/counts.js';
import type { Db } from '../postgres/query.js';
import { only } from '../postgres/query.js';
import { IS_NEVER_SENT } from './answers.js';
import { deletePassesAfter, getPass, insertPass, type Revision, recount } from './passes.js';
import { INPUT_COLUMNS } from './records.js';

/**
 * Queues the failed rows of the first step that has any, and again any that has failed in a retry still under way.
 * Later steps are derived afresh when it is folded in, which sends their failed rows too. The caller has locked the job.
 */
export async function queueRetry(tx: Db, revision: Revision): Promise<number> {
  const failing = revision.passes.filter(({ failed }) => failed > 0);
  for (const [at, pass] of failing.entries()) {
    const { step, name, brief } = pass;
    if (revision.retry !== undefined && revision.retry.step > step) continue;
    const passId =
      revision.retry?.id ??
      (await insertPass(tx, { revisionId: revision.id, kind: 'retry', step, name, brief }));
    // A stint of an earlier retry may be committing; its update of the counts waits for this lock.
    await tx.execute(sql`select from stint.passes where id = ${passId} for no key update`);
    await tx.execute(sql`
      update stint.records set status = 'pending', error = null where pass_id = ${passId} and status = 'failed'`);
    await tx.execute(sql`
      insert into stint.records (pass_id, ${INPUT_COLUMNS}, duplicate_of, status)
      select ${passId}, ${INPUT_COLUMNS}, duplicate_of, 'pending'
      from stint.records record where pass_id = ${pass.id} and status = 'failed' and key <> '' and not ${IS_NEVER_SENT}
        and not exists (select from stint.records where pass_id = ${passId} and index = record.index offset 0)`);
    await recount(tx, passId);
    const { total } = await getPass(tx, passId);
    if (total > 0 || revision.retry !== undefined)
      return total + sum(failing.slice(at + 1), ({ failed }) => failed);
    await deletePassesAfter(tx, revision.id, revision.steps.length);
  }
  return 0;
}

export async function foldRetry(tx: Db, revision: Revision): Promise<void> {
  if (revision.retry === undefined) return;
  const pass = only(revision.passes.slice(revision.retry.step));
  await tx.execute(sql`
    update stint.records failed set (status, answered_by, combined, error) = (
      select status, answered_by, combined, error from stint.records
      where pass_id = ${revision.retry.id} and index = failed.index
    )
    where pass_id = ${pass.id} and index = any(array(
      select index from stint.records where pass_id = ${revision.retry.id} and status <> 'pending'
    ))`);
  await deletePassesAfter(tx, revision.id, pass.step);
  await recount(tx, pass.id);
}
