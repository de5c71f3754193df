import { eq, sql } from 'drizzle-orm';
import type { Allowance } from '../../schema/calls/rates.js';
import { type Ledger, only, query } from '../postgres/query.js';
import { allowances } from '../tables/work.js';

interface AllowanceName {
  name: string;
  /** Set when the allowance is a job's own, and goes when the job does. */
  jobId: string | null;
}

/** Changes an allowance under its lock. All workers use Postgres's clock, so that they agree on the time. */
export async function changeAllowance<Result>(
  ledger: Ledger,
  { name, jobId }: AllowanceName,
  change: (stored: Allowance | null, now: number) => [Allowance, Result],
): Promise<Result> {
  return ledger.transaction(async (tx) => {
    // synchronous_commit is off, since losing the latest rate-limit state in a crash is harmless.
    const { state, now } = only(
      await query<{ state: string | null; now: number }>(
        tx,
        sql`
          insert into stint.allowances (name, job_id) values (${name}, ${jobId})
          on conflict (name) do update set name = excluded.name
          returning state, extract(epoch from clock_timestamp())::float8 * 1000 as now,
            set_config('synchronous_commit', 'off', true)`,
      ),
    );
    const [next, result] = change(state === null ? null : JSON.parse(state), now);
    await tx.update(allowances).set({ state: next }).where(eq(allowances.name, name));
    return result;
  });
}
