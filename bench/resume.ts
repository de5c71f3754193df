/** From kill -9 of the worker to the next call, near the end of a large job and of a usual one. */
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { kill } from '../test/support/processes.js';
import { findStack } from '../workers/stack/index.js';
import { writeCorpus } from './corpus.js';
import { median, pollUntil, withModel, withRig } from './rig.js';

const SIZES = [18_000, 1_000_000];
const KILLS = 3;
/** Records that are left to call for. At a second a call, they outlast the kills. */
const LEFT = 2000;
/** The supervisor holds back the successor of a worker that has not lived for ten seconds. */
const LIFE_MS = 12_000;

export async function resumeBenchmark(): Promise<void> {
  const times: number[] = [];
  for (const records of SIZES) times.push(await secondsToNextCall(records));
  console.log(`${((times[1] ?? 0) / (times[0] ?? 1)).toFixed(2)} × as long`);
}

/** The records before the last are copies of one, which need a single call and have a full line each. */
function secondsToNextCall(records: number): Promise<number> {
  return withRig((rig) =>
    withModel({ latency: 1000 }, async (model) => {
      writeCorpus(rig.path('in.jsonl'), records, { copies: records - LEFT });
      await rig.stint(
        ['run', rig.path('in.jsonl'), '--out', rig.path('out'), '--concurrency', '2', '--detach'],
        model,
      );
      const client = new pg.Client(JSON.parse((await rig.stint(['up', '--json'])).stdout).databaseUrl);
      await client.connect();
      const isAny = async (rows: string): Promise<boolean> => (await client.query(rows)).rows.length > 0;
      const worker = async (): Promise<number | undefined> =>
        (await findStack({ STINT_HOME: rig.path('home') }))?.pids.workers[0];
      try {
        await pollUntil(() => isAny(`select from stint.generations where checked >= ${records - LEFT}`));
        const seconds: number[] = [];
        while (seconds.length < KILLS) {
          await setTimeout(LIFE_MS);
          const killed = await worker();
          const started = performance.now();
          kill(killed);
          await pollUntil(async () => (await worker()) !== killed);
          const { calls } = await model.stats();
          await pollUntil(async () => (await model.stats()).calls > calls);
          seconds.push((performance.now() - started) / 1000);
        }
        console.log(
          `${records} records: ${median(seconds).toFixed(2)} s, the median of ${seconds.map((each) => each.toFixed(2)).join(', ')}`,
        );
        return median(seconds);
      } finally {
        await client.end();
      }
    }),
  );
}
