/**
 * A job's spending. A lease reserves a call's worst-case cost before making it, and the commit replaces that with the
 * actual cost. Under a budget, spent plus reserved can increase only here, with the job locked.
 */
import { eq, type SQL, sql } from 'drizzle-orm';
import { budgetOf } from '../../core/jobs/limits.js';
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
  | { kind: 'exhausted'; budget: number; spent: number }
  | { kind: 'lease-lost' };

export async function reserve(
  ledger: Ledger,
  lease: { id: number; jobId: string },
  { returning, least, most }: ReservationRequest,
): Promise<Reservation> {
  return ledger.transaction(async (tx): Promise<Reservation> => {
    const budget = budgetOf((await lockJob(tx, lease.jobId)).options);
    const { spent, reserved } = await balance(tx, lease.jobId);
    const room = (budget ?? Number.POSITIVE_INFINITY) - spent - reserved + returning;
    const dollars = room >= least ? Math.min(most, room) : 0;
    const held = await query(
      tx,
      sql`
        update stint.leases set reserved = greatest(0, reserved + ${dollars - returning})
        where id = ${lease.id} and state = 'held' returning id`,
    );
    if (held.length === 0) return { kind: 'lease-lost' };
    if (budget === undefined || room >= least) return { kind: 'granted', dollars, budget };
    return spent + least > budget ? { kind: 'exhausted', budget, spent } : { kind: 'wait' };
  });
}

/** Reads both in one statement, since a commit moves money from reserved to spent. */
async function balance(db: Db, jobId: string): Promise<{ spent: number; reserved: number }> {
  return only(
    await query(
      db,
      sql`
        select coalesce((select dollars from stint.spending where job_id = ${jobId}), 0) as spent,
          (select coalesce(sum(reserved), 0) from stint.leases where job_id = ${jobId} and state = 'held') as reserved`,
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
  const [row] = await db.select().from(spending).where(eq(spending.jobId, jobId));
  return {
    dollars: priced || (row?.unpricedCalls === 0 && row.dollars > 0) ? (row?.dollars ?? 0) : null,
    assumed: row?.assumed ?? 0,
    calls: row?.calls ?? 0,
    unpricedCalls: row?.unpricedCalls ?? 0,
    cacheHits: row?.cacheHits ?? 0,
    tokens: {
      input: row?.inputTokens ?? 0,
      cacheWrite: row?.cacheWriteTokens ?? 0,
      cacheRead: row?.cacheReadTokens ?? 0,
      output: row?.outputTokens ?? 0,
    },
  };
}
