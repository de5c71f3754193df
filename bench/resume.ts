/** From kill -9 of the worker to the next call, near the end of a large job and of a usual one. */
import pg from 'pg';
import { writeCorpus } from './corpus.js';
import { figures, timeKills, workerPid } from './kills.js';
import { median, pollUntil, withModel, withRig } from './rig.js';

const SIZES = [18_000, 1_000_000];
/** Records that are left to call for. At a second a call, they outlast the kills. */
const LEFT = 2000;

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
      try {
        await pollUntil(() => isAny(`select from stint.generations where checked >= ${records - LEFT}`));
        const seconds = await timeKills(rig, async (killed) => {
          await pollUntil(async () => (await workerPid(rig)) !== killed);
          const { calls } = await model.stats();
          await pollUntil(async () => (await model.stats()).calls > calls);
        });
        console.log(`${records} records: ${figures(seconds)}`);
        return median(seconds);
      } finally {
        await client.end();
      }
    }),
  );
}
