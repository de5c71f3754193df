import { expect } from 'vitest';
import { recentRate } from '../../db/jobs/leases.js';
import { openLedger } from '../../db/postgres/connection.js';
import { messages, test } from '../support/product.js';

test.for([20, 70, 200])('a steady record a second shows as that after %i seconds', async (age, { user }) => {
  user.write('in.jsonl', messages(1));
  const { id } = (await user.stint('run in.jsonl --out out --json')).json;
  // Four stints of 32 records are open at once and are served in turn, so each but the first waits long.
  await user.sql(
    `with plan as (
       select n, least(32, $2 - n * 32) as finished, now() - make_interval(secs => $2) as began
       from generate_series(0, $2 / 32) n
     ), stints as (
       insert into stint.leases (job_id, kind, epoch, worker, state, first, last, finished, created_at, renewed_at)
       select $1, 'stint', 99, 'w', 'released', n * 32, n * 32 + 31, finished, began + make_interval(secs => greatest(0, n - 3) * 32),
         began + make_interval(secs => n * 32 + finished)
       from plan returning id, finished, renewed_at)
     insert into stint.calls (lease_id, number, "window", outcome, milliseconds, created_at)
     select id, n, '', 'end_turn', 1000, renewed_at - make_interval(secs => n - 0.5)
     from stints, generate_series(1, finished) n`,
    [id, age],
  );
  const ledger = await openLedger((await user.stack()).databaseUrl);
  expect(await recentRate(ledger.db, id, 99).finally(ledger.close)).toBeCloseTo(1, 1);
});
