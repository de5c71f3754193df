// npm run chaos -- [--seed N] [--faults N] [--records N] [--tamperings N] [--minutes N] [--company 0]
import '../../support/environment.js';
import { Random } from '../random.js';
import { numberFlags, printTally, stopwatch } from '../report.js';
import { type Fault, WEIGHTS } from './faults.js';
import { chaos } from './run.js';

const { seed, records, tamperings, minutes, ...flags } = numberFlags({
  seed: 1,
  faults: 520,
  records: 18_000,
  tamperings: 500,
  minutes: Number.POSITIVE_INFINITY,
  company: 1,
});
const random = new Random(`faults ${seed}`);
const faults = Array.from({ length: flags.faults }, () => random.weighted<Fault>(WEIGHTS));
const elapsed = stopwatch();
const say = (line: string) => console.log(`${elapsed().padStart(8)}  ${line}`);
// The stack must be stopped, and whatever is frozen woken, however the run ends.
const stopper = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stopper.abort());

const { fired, repeated, allowed, doubts, brokenStreams } = await chaos({
  seed,
  records,
  faults,
  tamperings,
  minutes,
  company: flags.company > 0,
  signal: stopper.signal,
  say,
});
printTally(fired);
console.log(
  `Seed ${seed}: ${fired.length} faults on ${records} records in ${elapsed()}, and the bytes of a clean run.`,
  `\n${repeated} calls were repeated, of ${allowed} allowed. ${doubts} of the agent's calls needed a person.`,
  `\n${brokenStreams} streamed replies were broken off.`,
  `\n${tamperings} tamperings were found, and none missed.`,
);
