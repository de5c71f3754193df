/** Many small jobs, submitted at once from the library. */
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { installed } from '../core/environment/installation.js';
import { codeOf } from '../core/errors.js';
import { median, type Plan, withModel, withRig } from './rig.js';

const JOBS = 200;

export async function jobsBenchmark({ baseline }: Plan): Promise<void> {
  const ours = await jobsASecond('This build', installed(''));
  if (baseline !== undefined)
    console.log(`${(ours / (await jobsASecond('The baseline', baseline))).toFixed(2)} × the jobs a second`);
}

function jobsASecond(name: string, clone: string): Promise<number> {
  return withRig(
    (rig) =>
      withModel({ latency: 200 }, async (model) => {
        const library: typeof import('../library/index.js') = await import(
          pathToFileURL(join(clone, 'dist/library/index.js')).href
        );
        const falseErrors: string[] = [];
        const stint = new library.Stint({
          env: { ...process.env, ...model.env, STINT_HOME: rig.path('home') },
          log: (line) => falseErrors.push(line.replace(/^Job \w+ /, '').slice(0, 40)),
        });
        const started = performance.now();
        const finishes: number[] = [];
        async function run(job: number): Promise<void> {
          const records = [0, 1, 2].map((n) => ({
            id: `m${n}`,
            text: `Parcel ${n} of order ${job} came late.`,
          }));
          const { state, ok } = await (await stint.submit({ records, out: rig.path(`job-${job}`) })).wait();
          if (state !== 'complete' || ok !== records.length) falseErrors.push(state);
          else finishes.push((performance.now() - started) / 1000);
        }
        const runs = Array.from({ length: JOBS }, (_, job) =>
          run(job).catch((error) => falseErrors.push(codeOf(error) ?? String(error))),
        );
        await Promise.all(runs).finally(() => stint.close());
        const seconds = (performance.now() - started) / 1000;
        console.log(
          `${name}: ${finishes.length} of ${JOBS} jobs in ${seconds.toFixed(1)} s, ${(finishes.length / seconds).toFixed(2)} a second;`,
          `the first after ${finishes[0]?.toFixed(1)} s and the median after ${median(finishes).toFixed(1)} s;`,
          `${falseErrors.length} false errors or waits`,
          ...new Set(falseErrors),
        );
        return finishes.length / seconds;
      }),
    clone,
  );
}
