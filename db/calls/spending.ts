/**
 * A job's spending. A lease reserves a call's worst-case cost before making it, and the commit replaces that with the
 * actual cost. Under a budget, spent plus reserved can increase only here, with the job locked.
 */

import { type SQL, sql } from 'drizzle-orm';
import { budgetOf } from '../../core/jobs/limits.js';
import { sum } from '../../core/text/counts.js';
import type { Spend } from '../../schema/jobs/status.js';
import { lockJob } from '../jobs/jobs.js';
import { type Db, type Ledger, only, query } from '../postgres/query.js';
import { spending } from '../tables/work.js';

/** All in US dollars. */
interface ReservationRequest {
  /** Reserved earlier and not needed. It is released even if this request is refused. */
  returning: number;
  least: number;
  most: number;
}

type Reservation =
  | { kind: 'granted'; dollars: number; budget: number | undefined }
  /** The budget is taken up by other reservations, which will probably cost less than they reserved. */
  | { kind: 'wait' }
  | { kind: 'exhausted'; budget: number; spent: number; isFleets: boolean }
  | { kind: 'lease-lost' };

export async function reserve(
  ledger: Ledger,
  lease: { id: number; jobId: string },
  { returning, least, most }: ReservationRequest,
): Promise<Reservation> {
  return ledger.transaction(async (tx): Promise<Reservation> => {
    const job = await lockJob(tx, lease.jobId);
    // An agent of a fleet has its own cap and the fleet's. Its own row is always locked first.
    const accounts = [];
    for (const payer of job.parentId === null ? [job] : [job, await lockJob(tx, job.parentId)])
      accounts.push({
        budget: budgetOf(payer.options) ?? Number.POSITIVE_INFINITY,
        isFleets: payer !== job,
        ...(await balance(tx, payer.id)),
      });
    const room =
      returning + Math.min(...accounts.map(({ budget, spent, reserved }) => budget - spent - reserved));
    const dollars = room >= least ? Math.min(most, room) : 0;
    const held = await query(
      tx,
      sql`
        update stint.leases set reserved = greatest(0, reserved + ${dollars - returning})
        where id = ${lease.id} and state = 'held' returning id`,
    );
    if (held.length === 0) return { kind: 'lease-lost' };
    if (room >= least) return { kind: 'granted', dollars, budget: budgetOf(job.options) };
    const exhausted = accounts.find(({ budget, spent }) => spent + least > budget);
    return exhausted ? { kind: 'exhausted', ...exhausted } : { kind: 'wait' };
  });
}

function ofJobOrItsAgents(jobId: string): SQL {
  return sql`job_id = any(array(select id from stint.jobs where parent_id = ${jobId}) || ${jobId}::text)`;
}

/** Reads both in one statement, since a commit moves money from reserved to spent. */
async function balance(db: Db, jobId: string): Promise<{ spent: number; reserved: number }> {
  return only(
    await query(
      db,
      sql`
        select (select coalesce(sum(dollars), 0) from stint.spending where ${ofJobOrItsAgents(jobId)}) as spent,
          (select coalesce(sum(reserved), 0) from stint.leases where ${ofJobOrItsAgents(jobId)} and state = 'held') as reserved`,
    ),
  );
}

/** A statement that adds `rows` (`job_id`, `dollars`) to spending as assumed, since the real cost is unknown. */
export function assumeSpent(rows: SQL): SQL {
  return sql`
    insert into stint.spending as total (job_id, dollars, assumed)
    select job_id, sum(dollars), sum(dollars) from ${rows} group by job_id having sum(dollars) > 0 order by job_id
    on conflict (job_id) do update set
      dollars = total.dollars + excluded.dollars, assumed = total.assumed + excluded.assumed`;
}

/** A statement that adds rows of `stint.calls` to their job's totals. */
export function addCalls(jobId: string, rows: SQL): SQL {
  return sql`
    insert into stint.spending as total (job_id, dollars, assumed, calls, unpriced_calls, cache_hits,
      input_tokens, cache_write_tokens, cache_read_tokens, output_tokens)
    select ${jobId}, coalesce(sum(dollars), 0), coalesce(sum(dollars) filter (where assumed), 0), count(*),
      count(*) filter (where dollars is null), count(*) filter (where cache_read_tokens > 0),
      sum(input_tokens), sum(cache_write_tokens), sum(cache_read_tokens), sum(output_tokens)
    from ${rows} having count(*) > 0
    on conflict (job_id) do update set
      dollars = total.dollars + excluded.dollars,
      assumed = total.assumed + excluded.assumed,
      calls = total.calls + excluded.calls,
      unpriced_calls = total.unpriced_calls + excluded.unpriced_calls,
      cache_hits = total.cache_hits + excluded.cache_hits,
      input_tokens = total.input_tokens + excluded.input_tokens,
      cache_write_tokens = total.cache_write_tokens + excluded.cache_write_tokens,
      cache_read_tokens = total.cache_read_tokens + excluded.cache_read_tokens,
      output_tokens = total.output_tokens + excluded.output_tokens`;
}

/** `priced`: whether the price of the job's model is known. Without it, a provider may report what each call cost. */
export async function readSpend(db: Db, jobId: string, priced: boolean): Promise<Spend> {
  const rows = await db.select().from(spending).where(ofJobOrItsAgents(jobId));
  const total = (name: Exclude<keyof (typeof rows)[number], 'jobId'>): number =>
    sum(rows, (row) => row[name]);
  return {
    dollars: priced || (total('unpricedCalls') === 0 && total('dollars') > 0) ? total('dollars') : null,
    assumed: total('assumed'),
    calls: total('calls'),
    unpricedCalls: total('unpricedCalls'),
    cacheHits: total('cacheHits'),
    tokens: {
      input: total('inputTokens'),
      cacheWrite: total('cacheWriteTokens'),
      cacheRead: total('cacheReadTokens'),
      output: total('outputTokens'),
    },
  };
}
