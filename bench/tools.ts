/** Stint against other tools for batches of model calls: for speed, and for what kill -9 costs. */
import { readFileSync } from 'node:fs';
import { kill } from '../test/support/processes.js';
import { CONCURRENCY, enter, type Peer } from './contenders.js';
import { writeCorpus } from './corpus.js';
import { type Model, type Plan, pollUntil, type Rig, withModel, withRig } from './rig.js';
import { race } from './throughput.js';
import { writeWork } from './work.js';

const TOOLS: Peer[] = ['Curator', 'DocETL'];
const latency = 200;
/** Enough to tell a tool that repeats its calls in flight from one that starts again. */
const KILLED_RECORDS = 2000;

export async function toolsBenchmark(plan: Plan): Promise<void> {
  await race(plan, [{ name: '200 ms model', latency, peers: TOOLS }]);
  await countRepeats([...TOOLS, 'Stint']);
}

export function repeatsBenchmark({ runs }: Plan): Promise<void> {
  return countRepeats(Array(runs).fill('Stint'));
}

async function countRepeats(contenders: (Peer | 'Stint')[]): Promise<void> {
  console.log(`${KILLED_RECORDS} generated messages, kill -9 halfway, and the same command again:`);
  for (const who of contenders) {
    await withRig((rig) =>
      withModel({ latency }, async (model) => {
        writeCorpus(rig.path('in.jsonl'), KILLED_RECORDS);
        const needed = await writeWork(rig.path('in.jsonl'), rig.path('work.json'));
        const isHalfway = async (): Promise<boolean> => (await model.stats()).calls > needed / 2;
        const answers = await (who === 'Stint'
          ? killStint(rig, model, isHalfway)
          : killPeer(who, rig, model, isHalfway));
        const repeated = (await model.stats()).calls - needed;
        console.log(`  ${who}: ${repeated} calls repeated, ${needed - answers} lines lost`);
      }),
    );
  }
}

/** A peer is one process, so to be fair Stint loses all of its own, Postgres and Temporal included. */
async function killStint(rig: Rig, model: Model, isDue: () => Promise<boolean>): Promise<number> {
  const args = ['run', rig.path('in.jsonl'), '--out', rig.path('out'), '--concurrency', CONCURRENCY];
  const { pids } = JSON.parse((await rig.stint(['up', '--json'], model)).stdout);
  const follower = rig.start(args, model);
  await pollUntil(async () => follower.exitCode !== null || isDue());
  if (follower.exitCode !== null) throw new Error('Stint ended before it could be killed.');
  kill([follower.pid, pids.supervisor, ...pids.workers, pids.postgres, pids.temporal]);
  await rig.stint(args, model);
  return readFileSync(rig.path('out/results.jsonl'), 'utf8').split('"status":"ok"').length - 1;
}

async function killPeer(peer: Peer, rig: Rig, model: Model, isDue: () => Promise<boolean>): Promise<number> {
  const start = await enter(peer, rig, rig.path('work.json'));
  const { child, done } = start(model);
  const ended = done.catch((error: unknown) => error);
  await pollUntil(async () => child.exitCode !== null || isDue());
  if (child.exitCode !== null)
    throw new Error(`${peer} ended before it could be killed.`, { cause: await ended });
  child.kill('SIGKILL');
  await ended;
  return (await start(model).done).answers;
}
