/** The four steps of examples/themes.yaml: their speed, what a new record and a kill cost, and their memory. */
import { deepStrictEqual } from 'node:assert';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { JobStatus } from '../schema/jobs/status.js';
import { kill } from '../test/support/processes.js';
import { CONCURRENCY } from './contenders.js';
import { writeCorpus } from './corpus.js';
import { peakOf } from './peak.js';
import { type Model, type Plan, pollUntil, type Rig, withModel, withRig } from './rig.js';

const JOB = fileURLToPath(new URL('../examples/themes.yaml', import.meta.url));
const SIZES = [6000, 60_000];
/** A complaint with two problems, in the eyes of the simulated model. */
const NEW_RECORD = '{"id":"new","text":"Parcel #100000# came late, and torn."}\n';

function argsFor(rig: Rig, input: string, out: string): string[] {
  return ['run', input, '--out', rig.path(out), '--concurrency', CONCURRENCY, '--budget', '1000'];
}

async function workersOf(rig: Rig, model: Model): Promise<number[]> {
  return JSON.parse((await rig.stint(['up', '--json'], model)).stdout).pids.workers;
}

function filesOf(rig: Rig, out: string): Buffer[] {
  return readdirSync(rig.path(`${out}/steps`)).map((name) => readFileSync(rig.path(`${out}/steps/${name}`)));
}

export async function stepsBenchmark({ input }: Plan): Promise<void> {
  await withRig(async (rig) => {
    const clean = await withModel({ latency: 200, themes: true }, async (model) => {
      let before = 0;
      async function timed(name: string, args: string[]): Promise<number> {
        const { seconds } = await rig.stint(args, model);
        const calls = (await model.stats()).calls - before;
        before += calls;
        console.log(`${name}: ${calls} calls in ${seconds.toFixed(1)} s`);
        return calls / seconds;
      }
      const copy = rig.path('in.jsonl');
      writeFileSync(copy, readFileSync(input));
      const four = await timed('Four steps', [...argsFor(rig, copy, 'four'), '--job', JOB]);
      const files = filesOf(rig, 'four');
      writeFileSync(copy, NEW_RECORD + readFileSync(input, 'utf8'));
      await timed('One more record', argsFor(rig, copy, 'four'));
      // Or else the idle worker would index the job in the next one's time.
      await rig.stint(['delete', rig.path('four'), '--yes']);
      writeFileSync(copy, readFileSync(input));
      const one = await timed('One step', argsFor(rig, copy, 'one'));
      await rig.stint(['delete', rig.path('one'), '--yes']);
      console.log(`Four steps make ${(four / one).toFixed(3)} × the calls a second of one`);
      return files;
    });
    await withModel({ latency: 50, themes: true }, (model) => withKills(rig, model, clean));
  });

  const peaks: number[] = [];
  for (const size of SIZES)
    await withRig((rig) =>
      withModel({ themes: true }, async (model) => {
        writeCorpus(rig.path('in.jsonl'), size);
        await rig.stint([...argsFor(rig, rig.path('in.jsonl'), 'out'), '--job', JOB], model);
        const peak = Math.max(...(await workersOf(rig, model)).map(peakOf));
        console.log(`${size} records: the worker peaked at ${Math.round(peak / 2 ** 20)} MB`);
        peaks.push(peak);
      }),
    );
  console.log(`Ten times the records take ${((peaks[1] ?? 0) / (peaks[0] ?? 1)).toFixed(2)} × the memory`);
}

/** Kills the worker once in each step. The last is over too soon to be seen in progress, so it is killed as it starts. */
async function withKills(rig: Rig, model: Model, clean: Buffer[]): Promise<void> {
  const args = [...argsFor(rig, rig.path('in.jsonl'), 'killed'), '--job', JOB];
  const { id } = JSON.parse((await rig.stint([...args, '--detach', '--json'], model)).stdout);
  for (const at of [0, 1, 2, 3]) {
    const workers = await workersOf(rig, model);
    await pollUntil(async () => {
      const { steps }: JobStatus = JSON.parse((await rig.stint(['status', id, '--json'])).stdout);
      const [step, before] = [steps?.[at], steps?.[at - 1]];
      if (step?.state === 'done') throw new Error(`${step.name} ended before it could be killed.`);
      return at === 3 ? before?.state === 'done' : (step?.ok ?? 0) > 1000;
    });
    kill(workers);
    await pollUntil(async () => (await workersOf(rig, model)).some((pid) => !workers.includes(pid)));
  }
  await rig.stint(args, model);
  deepStrictEqual(filesOf(rig, 'killed'), clean);
  console.log('With a kill -9 in each step, every file has the bytes of the clean run');
}
