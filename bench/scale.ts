/** Whether time and memory grow in step with the records. */
import { statSync } from 'node:fs';
import { sql } from 'drizzle-orm';
import { listJobs } from '../db/jobs/jobs.js';
import { openLedger } from '../db/postgres/connection.js';
import { type Ledger, only, query } from '../db/postgres/query.js';
import { CONCURRENCY } from './contenders.js';
import { writeCorpus } from './corpus.js';
import { peakOf, withPeak } from './peak.js';
import { pollUntil, type Rig, withModel, withRig } from './rig.js';

interface Cost {
  seconds: number;
  /** Bytes at the peak. */
  worker: number;
  command: number;
}

export interface FinishedJob {
  rig: Rig;
  ledger: Ledger;
  temporalAddress: string;
  cost: Cost;
}

export const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6)} MB`;

/** Runs a job against a 0 ms model, on a stack of its own, so that the worker's peak is this job's. */
export function withJob<T>(
  records: number,
  use: (job: FinishedJob) => Promise<T>,
  meanwhile?: (rig: Rig, ledger: Ledger, isOver: () => boolean) => Promise<void>,
): Promise<T> {
  return withRig((rig) =>
    withModel({}, async (model) => {
      const input = rig.path('in.jsonl');
      writeCorpus(input, records);
      const stack = JSON.parse((await rig.stint(['up', '--json'], model)).stdout);
      const ledger = await openLedger(stack.databaseUrl);
      let isOver = false;

      async function submission(): Promise<number> {
        const started = performance.now();
        await pollUntil(async () => isOver || (await listJobs(ledger.db)).length > 0);
        const seconds = (performance.now() - started) / 1000;
        await meanwhile?.(rig, ledger, () => isOver);
        return seconds;
      }

      try {
        const args = [
          'run',
          input,
          '--out',
          rig.path('out'),
          '--concurrency',
          CONCURRENCY,
          '--yes',
          '--json',
        ];
        const running = withPeak(rig, args, model).finally(() => {
          isOver = true;
        });
        const [{ stdout, seconds, bytes }, submitting] = await Promise.all([running, submission()]);
        const { state, cursor } = JSON.parse(stdout);
        if (state !== 'complete' || cursor !== records)
          throw new Error(`The job is ${state}, with ${cursor} of ${records} records on disk.`);
        const cost = { seconds, worker: peakOf(stack.pids.workers[0]), command: bytes };
        console.log(`${records} records, ${megabytes(statSync(input).size)}: ${seconds.toFixed(1)} s`);
        console.log(`  submission ${submitting.toFixed(1)} s`);
        console.log(
          `  last stint to the end of the last checkpoint ${(await finishing(ledger)).toFixed(1)} s`,
        );
        console.log(`  at the peak: worker ${megabytes(cost.worker)}, command ${megabytes(cost.command)}`);
        return await use({ rig, ledger, temporalAddress: stack.temporalAddress, cost });
      } finally {
        await ledger.close();
      }
    }),
  );
}

async function finishing(ledger: Ledger): Promise<number> {
  const seconds = sql`
    select extract(epoch from (select max(created_at) from stint.checkpoints) - max(renewed_at))::float8 as seconds
    from stint.leases where kind = 'stint'`;
  return only(await query<{ seconds: number }>(ledger.db, seconds)).seconds;
}

export async function compareSizes(records: number): Promise<void> {
  const small = await withJob(records, async ({ cost }) => cost);
  const large = await withJob(10 * records, async ({ cost }) => cost);
  const ratio = (name: keyof Cost): string => `${(large[name] / small[name]).toFixed(2)} ×`;
  console.log(
    `ten times the records: ${ratio('seconds')} the time, ${ratio('worker')} the worker's memory, ${ratio('command')} the command's`,
  );
}

export function scaleBenchmark(): Promise<void> {
  return compareSizes(18_000);
}
