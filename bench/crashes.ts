import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { kill } from '../test/support/processes.js';
import { withModel, withRig } from './rig.js';

const CONCURRENCY = 64;
const VICTIMS = [
  'workers',
  'workers',
  'postgres',
  'workers',
  'temporal',
  'workers',
  'workers',
  'everything',
] as const;

/** A full-sized job under kill -9, against an undisturbed one. Throws if the bytes differ or too much is repeated. */
export async function crashesBenchmark({ input }: { input: string }): Promise<void> {
  await withRig(async (rig) => {
    const command = (out: string): string[] => [
      'run',
      input,
      '--out',
      rig.path(out),
      '--concurrency',
      String(CONCURRENCY),
    ];
    const needed = await withModel({}, async (model) => {
      await rig.stint(command('clean'), model);
      return (await model.stats()).calls;
    });

    const made = await withModel({ latency: 100 }, async (model) => {
      const follower = rig.start(command('killed'), model);
      const ended = once(follower, 'exit');
      for (const [nth, victim] of VICTIMS.entries()) {
        const { pids } = JSON.parse((await rig.stint(['up', '--json'], model)).stdout);
        while ((await model.stats()).calls < ((nth + 1) * needed) / (VICTIMS.length + 1)) {
          if (follower.exitCode !== null)
            throw new Error(`The command ended early, with ${follower.exitCode}.`);
          await setTimeout(100);
        }
        kill(
          victim === 'everything'
            ? [follower.pid, pids.supervisor, pids.postgres, pids.temporal, ...pids.workers]
            : pids[victim],
        );
        console.log(`killed ${victim} after ${(await model.stats()).calls} calls`);
        await setTimeout(500);
      }
      await ended;
      await rig.stint(command('killed'), model);
      return (await model.stats()).calls;
    });

    const [clean, killed] = ['clean', 'killed'].map((out) =>
      readFileSync(rig.path(`${out}/results.jsonl`), 'latin1'),
    );
    const allowed = VICTIMS.length * 2 * CONCURRENCY;
    console.log(
      `results.jsonl ${clean === killed ? 'is identical' : 'DIFFERS'}; ${made - needed} of ${needed} calls repeated, of ${allowed} allowed`,
    );
    if (clean !== killed || made - needed > allowed) throw new Error('A guarantee was broken.');
  });
}
