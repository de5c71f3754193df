import pg from 'pg';
import { kill } from '../test/support/processes.js';
import { CONCURRENCY } from './contenders.js';
import { median, type Plan, pollUntil, withModel, withRig } from './rig.js';

const KILLS = 5;

/** From kill -9 of the worker to its successor's first commit, against the start of a worker with nothing to do. */
export async function recoveryBenchmark({ input }: Plan): Promise<void> {
  await withRig((rig) =>
    withModel({ latency: 200 }, async (model) => {
      const stack = async (): Promise<{ databaseUrl: string; pids: { workers: number[] } }> =>
        JSON.parse((await rig.stint(['up', '--json'], model)).stdout);
      const client = new pg.Client((await stack()).databaseUrl);
      await client.connect();

      /** Seconds until a worker other than the one killed shows in `rows`. */
      async function afterKill(rows: string): Promise<number> {
        const [pid] = (await stack()).pids.workers;
        const started = performance.now();
        kill(pid);
        const successor = `select from (${rows}) as seen(worker, at) where worker not like $1 and at > $2`;
        const values = [`%/${pid}`, new Date()];
        await pollUntil(async () => (await client.query(successor, values)).rows.length > 0);
        return (performance.now() - started) / 1000;
      }
      /** The supervisor holds back a worker that keeps dying young, so each is given a while. */
      async function series(rows: string): Promise<number> {
        const seconds: number[] = [];
        for (let nth = 0; nth < KILLS; nth++) {
          const at = Date.now() + 8000;
          await pollUntil(async () => Date.now() > at);
          seconds.push(await afterKill(rows));
        }
        return median(seconds);
      }

      const cold = await series('select id, seen_at from stint.workers');
      await rig.stint(
        ['run', input, '--out', rig.path('out'), '--concurrency', CONCURRENCY, '--detach'],
        model,
      );
      const recovery = await series('select worker, created_at from stint.leases where commits > 0');
      await client.end();
      console.log(
        `cold start ${cold.toFixed(2)} s, kill -9 to the next commit ${recovery.toFixed(2)} s: ${(recovery / cold).toFixed(2)} ×`,
      );
    }),
  );
}
