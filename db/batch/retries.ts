/**
 * Failed records are retried as copies, in a pass of their own, so the output files stay whole and equal to
 * the ledger until the new outcomes are folded in together with the intent to rewrite them.
 */
import { sql } from 'drizzle-orm';
import type { Db } from '../postgres/query.js';
import { IS_NEVER_SENT } from './answers.js';
import { deletePass, getPass, insertPass, type Revision, recount } from './passes.js';
import { INPUT_COLUMNS } from './records.js';

/** Queues every failed record, and again any that has failed in a retry still under way. The caller has locked the job. */
export async function queueRetry(tx: Db, revision: Revision): Promise<number> {
  // Groups are made afresh when a retry is folded in, which sends the failed ones again.
  const failedGroups = revision.groups?.failed ?? 0;
  if (revision.records.failed + failedGroups === 0) return 0;
  const passId = revision.retry?.id ?? (await insertPass(tx, revision.id, 'retry', revision.records.brief));
  // A stint of an earlier retry may be committing; its update of the counts waits for this lock.
  await tx.execute(sql`select from stint.passes where id = ${passId} for no key update`);
  await tx.execute(sql`
    update stint.records set status = 'pending', error = null where pass_id = ${passId} and status = 'failed'`);
  await tx.execute(sql`
    insert into stint.records (pass_id, ${INPUT_COLUMNS}, duplicate_of, status)
    select ${passId}, ${INPUT_COLUMNS}, duplicate_of, 'pending'
    from stint.records record where pass_id = ${revision.records.id} and status = 'failed' and not ${IS_NEVER_SENT}
      and not exists (select from stint.records where pass_id = ${passId} and index = record.index offset 0)`);
  await recount(tx, passId);
  const queued = (await getPass(tx, passId)).total + failedGroups;
  if (queued === 0) await deletePass(tx, revision.id, 'retry');
  return queued;
}

export async function foldRetry(tx: Db, revision: Revision): Promise<void> {
  if (revision.retry === undefined) return;
  await tx.execute(sql`
    update stint.records failed set (status, answered_by, combined, error) = (
      select status, answered_by, combined, error from stint.records
      where pass_id = ${revision.retry.id} and index = failed.index
    )
    where pass_id = ${revision.records.id} and index = any(array(
      select index from stint.records where pass_id = ${revision.retry.id} and status <> 'pending'
    ))`);
  await deletePass(tx, revision.id, 'retry');
  await deletePass(tx, revision.id, 'groups');
  await recount(tx, revision.records.id);
}
