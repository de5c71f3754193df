/** How much of an account's rate limit three workers hold with no tuning. The model is the simulator. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { type Call, type Limits, type Simulator, startSimulator } from '../test/simulator/index.js';
import { withRig } from './rig.js';

const MINUTE = 60_000;
const SMALL_JOB = 100;

interface Case {
  name: string;
  /** Each case has a model, and so buckets, of its own. */
  model: string;
  limits: Limits;
  perMinute: number;
  used(call: Call): number;
}

const REQUESTS = {
  requestsPerMinute: 2400,
  inputTokensPerMinute: 20_000_000,
  outputTokensPerMinute: 400_000,
};
const CASES: Case[] = [
  {
    name: 'request-bound: 2,400 a minute, enforced per second, starting empty',
    model: 'claude-haiku-5-5',
    limits: { ...REQUESTS, burstSeconds: 1, startEmpty: true },
    perMinute: 2400,
    used: () => 1,
  },
  {
    name: 'token-bound: 600,000 input tokens a minute, starting empty',
    model: 'claude-haiku-4-5',
    limits: { ...REQUESTS, requestsPerMinute: 10_000, inputTokensPerMinute: 600_000, startEmpty: true },
    perMinute: 600_000,
    used: ({ usage }) => (usage?.input_tokens ?? 0) + (usage?.cache_creation_input_tokens ?? 0),
  },
];

interface Account {
  simulator: Simulator;
  path(name: string): string;
  input: string;
  stint(...args: string[]): Promise<unknown>;
}

/** `input` must hold more than a minute's work: some 4,000 distinct short records. */
export async function limiterBenchmark(options: { input: string }): Promise<void> {
  // Half a second to a second and a half, so that the default concurrency of 16 could not hold the limit.
  const simulator = await startSimulator({ latency: (call) => 500 + ((call.sequence * 617) % 1000) });
  const model = { env: { ANTHROPIC_BASE_URL: simulator.url, ANTHROPIC_API_KEY: 'dummy-key' } };
  await withRig(async ({ path, start, stint }) => {
    const workers = [start(['worker'], model), start(['worker'], model)];
    try {
      await Promise.all(
        workers.map((worker) => once(worker.stdout, 'data', { signal: AbortSignal.timeout(MINUTE) })),
      );
      console.log('Three workers, no limit flags, calls of 0.5 to 1.5 s');
      const account = {
        simulator,
        path,
        input: options.input,
        stint: (...args: string[]) => stint(args, model),
      };
      for (const each of CASES) await measure(account, each, each === CASES[0]);
    } finally {
      for (const worker of workers) worker.kill('SIGKILL');
    }
  }).finally(() => simulator.close());
}

async function measure(
  account: Account,
  { name, model, limits, perMinute, used }: Case,
  withSmallJob: boolean,
): Promise<void> {
  const { simulator, path, stint } = account;
  simulator.reset();
  simulator.configure({ limits });
  await stint('run', account.input, '--out', path(model), '--model', model, '--detach');
  await simulator.waitForCalls(1);
  const end = (simulator.calls[0]?.arrivedAt ?? 0) + MINUTE;
  // The last calls of the minute must end before their usage is known.
  await setTimeout(end + 2000 - Date.now());
  const calls = simulator.calls.filter((call) => call.arrivedAt < end);
  const held = calls.reduce((sum, call) => sum + (call.status === 200 ? used(call) : 0), 0) / perMinute;
  const refused = calls.filter((call) => call.status === 429).length;
  console.log(`  ${name}`);
  console.log(
    `    first minute: ${percent(held)} of the limit held; ${refused} of ${calls.length} calls refused (${percent(refused / calls.length)})`,
  );

  const beside = withSmallJob ? await smallJob(account, model, 'beside') : null;
  await stint('cancel', path(model));
  if (beside === null) return;
  const alone = await smallJob(account, model, 'alone');
  console.log(
    `    a job of ${SMALL_JOB} records: ${beside.toFixed(1)} s beside it, ${alone.toFixed(1)} s alone`,
  );
}

/** Seconds from its first call to its last answer. */
async function smallJob({ simulator, path, stint }: Account, model: string, name: string): Promise<number> {
  const mark = `small-job-${name}`;
  const lines = Array.from(
    { length: SMALL_JOB },
    (_, n) => `${JSON.stringify({ text: `${mark} record ${n}` })}\n`,
  );
  writeFileSync(path(`${name}.jsonl`), lines.join(''));
  await stint('run', path(`${name}.jsonl`), '--out', path(name), '--model', model);
  const calls = simulator.calls.filter((call) => call.text.includes(mark));
  return (Math.max(...calls.map((call) => call.endedAt ?? 0)) - (calls[0]?.arrivedAt ?? 0)) / 1000;
}

function percent(share: number): string {
  return `${(100 * share).toFixed(2)}%`;
}
