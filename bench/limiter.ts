/** How much of an account's rate limit three workers hold with no tuning. The model is the simulator. */
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { type Call, type Limits, type Simulator, startSimulator } from '../test/simulator/index.js';

const BIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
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

interface Rig {
  simulator: Simulator;
  dir: string;
  input: string;
  stint(...args: string[]): Promise<unknown>;
}

/** `input` must hold more than a minute's work: some 4,000 distinct short records. */
export async function limiterBenchmark(options: { input: string }): Promise<void> {
  // Half a second to a second and a half, so that the default concurrency of 16 could not hold the limit.
  const simulator = await startSimulator({ latency: (call) => 500 + ((call.sequence * 617) % 1000) });
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'stint-bench-')));
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(ANTHROPIC|TEMPORAL|STINT)_/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    STINT_HOME: join(dir, 'home'),
    ANTHROPIC_BASE_URL: simulator.url,
    ANTHROPIC_API_KEY: 'dummy-key',
  };
  const stint = (...args: string[]): Promise<unknown> =>
    promisify(execFile)(process.execPath, [BIN, ...args], { cwd: dir, env });
  const workers: ChildProcess[] = [];
  try {
    await stint('up');
    for (let count = 1; count < 3; count++) {
      const worker = spawn(process.execPath, [BIN, 'worker'], { env, stdio: ['ignore', 'pipe', 'ignore'] });
      workers.push(worker);
      await once(worker.stdout, 'data', { signal: AbortSignal.timeout(MINUTE) });
    }
    console.log('Limiter: three workers, no limit flags, calls of 0.5 to 1.5 s');
    const rig = { simulator, dir, input: resolve(options.input), stint };
    for (const each of CASES) await measure(rig, each, each === CASES[0]);
  } finally {
    for (const worker of workers) worker.kill('SIGKILL');
    await stint('down').finally(() => simulator.close());
    rmSync(dir, { recursive: true, force: true });
  }
}

async function measure(
  rig: Rig,
  { name, model, limits, perMinute, used }: Case,
  withSmallJob: boolean,
): Promise<void> {
  const { simulator, stint } = rig;
  simulator.reset();
  simulator.configure({ limits });
  await stint('run', rig.input, '--out', model, '--model', model, '--detach');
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

  const beside = withSmallJob ? await smallJob(rig, model, 'beside') : null;
  await stint('cancel', model);
  if (beside === null) return;
  const alone = await smallJob(rig, model, 'alone');
  console.log(
    `    a job of ${SMALL_JOB} records: ${beside.toFixed(1)} s beside it, ${alone.toFixed(1)} s alone`,
  );
}

/** Seconds from its first call to its last answer. */
async function smallJob({ simulator, dir, stint }: Rig, model: string, name: string): Promise<number> {
  const mark = `small-job-${name}`;
  const lines = Array.from(
    { length: SMALL_JOB },
    (_, n) => `${JSON.stringify({ text: `${mark} record ${n}` })}\n`,
  );
  writeFileSync(join(dir, `${name}.jsonl`), lines.join(''));
  await stint('run', `${name}.jsonl`, '--out', name, '--model', model);
  const calls = simulator.calls.filter((call) => call.text.includes(mark));
  return (Math.max(...calls.map((call) => call.endedAt ?? 0)) - (calls[0]?.arrivedAt ?? 0)) / 1000;
}

function percent(share: number): string {
  return `${(100 * share).toFixed(2)}%`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [input] = process.argv.slice(2);
  if (input === undefined) throw new Error('Usage: tsx bench/limiter.ts <input with 4,000 or more records>');
  await limiterBenchmark({ input });
}
