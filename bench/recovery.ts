import pg from 'pg';
import { CONCURRENCY } from './contenders.js';
import { figures, timeKills, workerPid } from './kills.js';
import { median, type Plan, pollUntil, withModel, withRig } from './rig.js';

/**
 * From kill -9 of the worker to its successor's first commit, against a cold start: from kill -9 of a worker
 * with nothing to do until its successor is ready.
 */
export async function recoveryBenchmark({ input }: Plan): Promise<void> {
  await withRig((rig) =>
    withModel({ latency: 200 }, async (model) => {
      const client = new pg.Client(JSON.parse((await rig.stint(['up', '--json'], model)).stdout).databaseUrl);
      await client.connect();
      const isAny = async (rows: string): Promise<boolean> => (await client.query(rows)).rows.length > 0;

      function series(hasRecovered: (successor: number) => Promise<boolean>): Promise<number[]> {
        return timeKills(rig, (killed) =>
          pollUntil(async () => {
            const successor = await workerPid(rig);
            return successor !== undefined && successor !== killed && hasRecovered(successor);
          }),
        );
      }

      async function hasCommitted(pid: number): Promise<boolean> {
        if (await isAny(`select from stint.passes where ok + duplicate + empty + failed = total`))
          throw new Error('The job ended before the last kill. Use an input of 15,000 records or more.');
        return isAny(`select from stint.leases where finished > 0 and worker like '%/${pid}'`);
      }

      try {
        const cold = await series(async () => true);
        const args = ['run', input, '--out', rig.path('out'), '--concurrency', CONCURRENCY, '--detach'];
        await rig.stint(args, model);
        const recovery = await series(hasCommitted);
        console.log(`cold start: ${figures(cold)}`);
        console.log(`kill -9 to the next commit: ${figures(recovery)}`);
        console.log(`${(median(recovery) / median(cold)).toFixed(2)} × a cold start`);
      } finally {
        await client.end();
      }
    }),
  );
}
