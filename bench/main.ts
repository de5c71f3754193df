// npm run bench -- [INPUT] [--only NAME,...] [--runs N] [--questions DIR] [--baseline CLONE]

import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { agentBenchmark } from './agent.js';
import { writeCorpus } from './corpus.js';
import { fleetBenchmark } from './fleet.js';
import { jobsBenchmark } from './jobs.js';
import { limiterBenchmark } from './limiter.js';
import { memoryBenchmark } from './memory.js';
import { millionBenchmark } from './million.js';
import { packingBenchmark } from './packing.js';
import { postgresBenchmark } from './postgres.js';
import { recoveryBenchmark } from './recovery.js';
import { resumeBenchmark } from './resume.js';
import { revisionsBenchmark } from './revisions.js';
import type { Plan } from './rig.js';
import { scaleBenchmark } from './scale.js';
import { searchQualityBenchmark } from './search-quality.js';
import { searchScaleBenchmark } from './search-scale.js';
import { splittingBenchmark } from './splitting.js';
import { startBenchmark } from './start.js';
import { stepsBenchmark } from './steps.js';
import { themesBenchmark } from './themes.js';
import { throughputBenchmark } from './throughput.js';
import { repeatsBenchmark, toolsBenchmark } from './tools.js';
import { workersBenchmark } from './workers.js';

const BENCHMARKS: Record<string, (plan: Plan) => Promise<void>> = {
  throughput: throughputBenchmark,
  tools: toolsBenchmark,
  repeats: repeatsBenchmark,
  recovery: recoveryBenchmark,
  resume: resumeBenchmark,
  jobs: jobsBenchmark,
  workers: workersBenchmark,
  revisions: revisionsBenchmark,
  start: startBenchmark,
  scale: scaleBenchmark,
  million: millionBenchmark,
  limiter: limiterBenchmark,
  packing: packingBenchmark,
  splitting: splittingBenchmark,
  memory: memoryBenchmark,
  agent: agentBenchmark,
  fleet: fleetBenchmark,
  steps: stepsBenchmark,
  themes: themesBenchmark,
  questions: searchQualityBenchmark,
  search: searchScaleBenchmark,
  postgres: postgresBenchmark,
};

/** The others need Python, or test a limit rather than compare speeds. */
const BY_DEFAULT = ['throughput', 'recovery', 'start'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string' },
    runs: { type: 'string', default: '1' },
    questions: { type: 'string' },
    baseline: { type: 'string' },
  },
});
const chosen = (values.only?.split(',') ?? BY_DEFAULT).map((name) => {
  const benchmark = BENCHMARKS[name];
  if (benchmark === undefined)
    throw new Error(`No benchmark is called ${name}. Choose from: ${Object.keys(BENCHMARKS).join(', ')}.`);
  return { name, benchmark };
});

const scratch = mkdtempSync(join(tmpdir(), 'stint-corpus-'));
const input = resolve(process.env.INIT_CWD ?? '', positionals[0] ?? join(scratch, 'messages.jsonl'));
if (positionals[0] === undefined) writeCorpus(input, 18_000);
console.log(
  `${positionals[0] ?? '18,000 generated messages'}; Node ${process.versions.node}; ${availableParallelism()} × ${cpus()[0]?.model}`,
);
try {
  for (const { name, benchmark } of chosen) {
    console.log(`\n${name}`);
    await benchmark({
      input,
      runs: Number(values.runs),
      questions: values.questions && resolve(process.env.INIT_CWD ?? '', values.questions),
      baseline: values.baseline && resolve(process.env.INIT_CWD ?? '', values.baseline),
    });
  }
} finally {
  rmSync(scratch, { recursive: true });
}
