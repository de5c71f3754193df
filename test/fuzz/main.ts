// npm run fuzz -- [TARGET...] [--seed N] [--cases N] [--seconds N]
import { numberFlags } from '../reliability/report.js';
import { fuzz } from './fuzz.js';
import { TARGETS } from './targets.js';

const { names: chosen, ...plan } = numberFlags({ seed: 1, cases: 2000, seconds: 5 });
const names = chosen.length > 0 ? chosen : Object.keys(TARGETS);
const failures = await fuzz({ ...plan, names });
for (const failure of failures) console.log(`FAILED ${failure}`);
console.log(
  `Seed ${plan.seed}: up to ${plan.cases} cases for each of ${names.length} parsers; ${failures.length} failed.`,
);
process.exitCode = failures.length > 0 ? 1 : 0;
