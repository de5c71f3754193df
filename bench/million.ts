/** Whether a huge job can still be looked at, and what it leaves behind. */
import { setTimeout } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { sql } from 'drizzle-orm';
import { type Ledger, query } from '../db/postgres/query.js';
import { unindexedPasses } from '../db/search/backlog.js';
import { median, type Rig } from './rig.js';
import { megabytes, withJob } from './scale.js';

const ROUNDS = 5;

export function millionBenchmark(): Promise<void> {
  return examineJob(1_000_000);
}

export function examineJob(records: number): Promise<void> {
  let whileRunning = '';
  async function statusHalfway(rig: Rig, ledger: Ledger, isOver: () => boolean): Promise<void> {
    const halfDone = sql`select from stint.passes where 2 * ok >= total`;
    while (!isOver() && (await query(ledger.db, halfDone)).length === 0) await setTimeout(1000);
    whileRunning = await timeOf(rig, ['status', rig.path('out')]);
  }

  return withJob(
    records,
    async ({ rig, ledger, temporalAddress }) => {
      const finished = performance.now();
      while ((await unindexedPasses(ledger.db)).length > 0) await setTimeout(500);
      console.log(
        `  indexed by the idle worker ${((performance.now() - finished) / 1000).toFixed(1)} s later`,
      );

      const wanted = Math.floor(0.765432 * records);
      const [hit] = JSON.parse((await rig.stint(['search', String(wanted), '--json'])).stdout);
      if (hit?.index !== wanted) throw new Error(`A search did not find record ${wanted}.`);
      console.log(`  search for one record ${await timeOf(rig, ['search', String(wanted)])}`);
      console.log(`  status halfway ${whileRunning}`);
      console.log(`  status at the end ${await timeOf(rig, ['status', rig.path('out')])}`);
      console.log(`  list ${await timeOf(rig, ['list'])}`);
      console.log(`  verify ${(await rig.stint(['verify', rig.path('out')])).seconds.toFixed(1)} s`);
      await printHistories(temporalAddress);
      await printSizes(ledger, records);
    },
    statusHalfway,
  );
}

async function timeOf(rig: Rig, args: string[]): Promise<string> {
  const times: number[] = [];
  while (times.length < ROUNDS) times.push((await rig.stint(args)).seconds);
  return `${median(times).toFixed(2)} s (at most ${Math.max(...times).toFixed(2)} s)`;
}

async function printHistories(address: string): Promise<void> {
  const connection = await Connection.connect({ address });
  const events: number[] = [];
  const bytes: number[] = [];
  for await (const run of new Client({ connection }).workflow.list({ query: 'WorkflowType="batch"' })) {
    events.push(run.historyLength);
    bytes.push(run.historySize ?? 0);
  }
  await connection.close();
  const largest = `${Math.max(...events)} events and ${Math.round(Math.max(...bytes) / 1000)} kB`;
  console.log(`  workflow runs: ${events.length}, with at most ${largest} of history`);
}

/** With their indexes, and whatever dead rows they hold. */
async function printSizes(ledger: Ledger, records: number): Promise<void> {
  const tables = await query<{ name: string; bytes: number }>(
    ledger.db,
    sql`
      select relname as name, pg_total_relation_size(relid)::float8 as bytes
      from pg_stat_user_tables where schemaname = 'stint' order by 2 desc`,
  );
  for (const [label, isSearch] of [
    ['ledger', false],
    ['search index', true],
  ] as const) {
    const own = tables.filter(({ name }) => name.startsWith('search_') === isSearch);
    const total = own.reduce((sum, { bytes }) => sum + bytes, 0);
    const each = (bytes: number): number => Math.round(bytes / records);
    const largest = own.slice(0, 5).map(({ name, bytes }) => `${name} ${each(bytes)}`);
    console.log(`  ${label} ${megabytes(total)}, ${each(total)} bytes a record (${largest.join(', ')})`);
  }
}
