// npm run simulate -- [--seed N] [--seeds N] [--failures N]. With one seed it prints all that happened.
import '../../support/environment.js';
import { numberFlags, printTally, stopwatch } from '../report.js';
import { withRig } from '../rig/rig.js';
import { simulate } from './simulate.js';

const flags = numberFlags({ seed: 1, seeds: 500, failures: 10 });
const seeds = Array.from({ length: flags.seeds }, (_, at) => flags.seed + at);

await withRig(async (rig) => {
  const elapsed = stopwatch();
  const { runs, failures } = await simulate(rig, seeds, flags.failures);
  if (seeds.length === 1) console.log(runs[0].trace.join('\n'));
  printTally(runs.flatMap(({ events }) => events));
  for (const failure of failures) console.log(`FAILED ${failure}`);
  const operations = runs.flatMap(({ trace }) => trace).filter((line) => line.startsWith('#')).length;
  console.log(`${runs.length} seeds, ${operations} operations, ${failures.length} failed, ${elapsed()}`);
  if (failures.length === 0) return;
  console.log('Replay one with: npm run simulate -- --seeds 1 --seed N');
  process.exitCode = 1;
});
