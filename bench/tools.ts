/** Stint against other tools for batches of model calls: for speed, and for what kill -9 costs. */
import { readFileSync } from 'node:fs';
import { kill } from '../test/support/processes.js';
import { CONCURRENCY, enter, type Peer } from './contenders.js';
import { type Plan, pollUntil, withModel, withRig } from './rig.js';
import { race } from './throughput.js';
import { writeWork } from './work.js';

const TOOLS: Peer[] = ['Curator', 'DocETL'];
const latency = 200;

export async function toolsBenchmark(plan: Plan): Promise<void> {
  await race(plan, [{ name: '200 ms model', latency, peers: TOOLS }]);
  await withRig(async (rig) => {
    const work = rig.path('work.json');
    const needed = await writeWork(plan.input, work);
    for (const who of [...TOOLS, 'Stint' as const]) {
      await withModel({ latency }, async (model) => {
        const halfway = (): Promise<void> => pollUntil(async () => (await model.stats()).calls > needed / 2);
        let answers: number;
        if (who === 'Stint') {
          const args = ['run', plan.input, '--out', rig.path('out'), '--concurrency', CONCURRENCY];
          const { pids } = JSON.parse((await rig.stint(['up', '--json'], model)).stdout);
          const follower = rig.start(args, model);
          await halfway();
          kill([follower.pid, pids.supervisor, pids.postgres, pids.temporal, ...pids.workers]);
          await rig.stint(args, model);
          answers = readFileSync(rig.path('out/results.jsonl'), 'utf8').split('"status":"ok"').length - 1;
        } else {
          const start = await enter(who, rig, work);
          const first = start(model);
          await Promise.race([halfway(), first.done]);
          first.child.kill('SIGKILL');
          await first.done.catch(() => {});
          ({ answers } = await start(model).done);
        }
        const repeated = (await model.stats()).calls - needed;
        console.log(
          `${who}, killed halfway and run again: ${repeated} calls repeated, ${needed - answers} lines lost`,
        );
      });
    }
  });
}
