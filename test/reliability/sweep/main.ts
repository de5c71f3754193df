// npm run sweep -- [SCENARIO,... [PATTERN]] [--every N] [--twice N] [--seed N] [--failures N]
import '../../support/environment.js';
import { numberFlags, printTally, stopwatch } from '../report.js';
import { withRig } from '../rig/rig.js';
import { SCENARIOS } from './scenarios.js';
import { describe, isSampled, sweep } from './sweep.js';
import type { Aim } from './trial.js';

const {
  names,
  every,
  twice,
  seed,
  failures: mostFailures,
} = numberFlags({ every: 1, twice: 5, seed: 1, failures: 20 });
const [scenarios = Object.keys(SCENARIOS).join(), words = ''] = names;
const choose = (aims: Aim[]) =>
  aims.filter(
    (aim) => isSampled(aim, aim.twice ? every * twice : every, seed) && new RegExp(words).test(describe(aim)),
  );

await withRig(async (rig) => {
  const all: string[] = [];
  for (const scenario of scenarios.split(',')) {
    const elapsed = stopwatch();
    const { operations, trials, missed, faults, failures } = await sweep(rig, {
      scenario,
      choose,
      mostFailures,
    });
    for (const failure of failures) console.log(`FAILED ${failure}`);
    console.log(
      `${scenario}: ${operations} operations, ${trials} trials (${missed} missed their aim), ${faults.length} faults, ${failures.length} failed, ${elapsed()}`,
    );
    all.push(...faults);
    if (failures.length > 0) process.exitCode = 1;
  }
  printTally(all);
});
