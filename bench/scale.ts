/** Whether time and memory grow in step with the records, and whether a huge job can still be looked at. */
import { readFileSync } from 'node:fs';
import { Client, Connection } from '@temporalio/client';
import { CONCURRENCY } from './contenders.js';
import { writeCorpus } from './corpus.js';
import { median, type Rig, withModel, withRig } from './rig.js';

/** Runs a job on a stack of its own, so that the worker's peak is this job's. Linux only. */
function withJob<T>(
  records: number,
  use: (rig: Rig, cost: { seconds: number; megabytes: number }) => Promise<T>,
): Promise<T> {
  return withRig((rig) =>
    withModel({}, async (model) => {
      writeCorpus(rig.path('in.jsonl'), records);
      const { pids } = JSON.parse((await rig.stint(['up', '--json'], model)).stdout);
      const args = [
        'run',
        rig.path('in.jsonl'),
        '--out',
        rig.path('out'),
        '--concurrency',
        CONCURRENCY,
        '--yes',
      ];
      const { seconds } = await rig.stint(args, model);
      const peak = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pids.workers[0]}/status`, 'utf8'));
      const megabytes = Math.round((1024 * Number(peak?.[1])) / 1e6);
      console.log(`${records} records: ${seconds.toFixed(1)} s, worker ${megabytes} MB at the peak`);
      return use(rig, { seconds, megabytes });
    }),
  );
}

export async function scaleBenchmark(): Promise<void> {
  const small = await withJob(18_000, async (_, cost) => cost);
  const large = await withJob(180_000, async (_, cost) => cost);
  const ratio = (name: 'seconds' | 'megabytes'): string => (large[name] / small[name]).toFixed(2);
  console.log(`ten times the records: ${ratio('seconds')} × the time, ${ratio('megabytes')} × the memory`);
}

export function millionBenchmark(): Promise<void> {
  return withJob(1_000_000, async (rig) => {
    const { temporalAddress } = JSON.parse((await rig.stint(['up', '--json'])).stdout);
    const connection = await Connection.connect({ address: temporalAddress });
    const lengths: number[] = [];
    for await (const run of new Client({ connection }).workflow.list()) lengths.push(run.historyLength);
    await connection.close();
    console.log(`${lengths.length} workflow runs, the longest of ${Math.max(...lengths)} events`);

    for (const args of [
      ['status', rig.path('out')],
      ['search', '765432'],
    ]) {
      const times: number[] = [];
      for (let round = 0; round < 6; round++) times.push((await rig.stint(args)).seconds);
      console.log(
        `${args[0]}: ${times[0]?.toFixed(2)} s at first, then ${median(times.slice(1)).toFixed(2)} s`,
      );
    }
  });
}
