import assert from 'node:assert/strict';
import type { ChildProcess } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { writeCorpus } from '../../../bench/corpus.js';
import { pause, resume, verify } from '../../../client/jobs/control.js';
import { status, throughOutages } from '../../../client/jobs/watch.js';
import { Session } from '../../../client/session.js';

import type { CheckpointReport, JobStatus } from '../../../schema/jobs/status.js';
import { connectToStack, settingsOf } from '../../../workers/stack/connect.js';
import { findStack, type StackInfo, stopStack } from '../../../workers/stack/index.js';
import { identify, isAlive, type Process, signal } from '../../../workers/stack/processes.js';
import { type Simulator, startSimulator } from '../../simulator/index.js';
import { startCommand } from '../../support/command.js';
import { PROVIDERS, providerEnv } from '../../support/providers.js';
import { checkBatch } from '../checker/batch.js';
import type { Sql } from '../checker/evidence.js';
import * as jobs from '../jobs.js';
import { Random } from '../random.js';
import { tamper } from '../tampering.js';
import type { Workload } from '../workloads.js';
import { companyFor } from './company.js';
import { FAULTS, type Fault } from './faults.js';
import { Provider } from './provider.js';

const CONCURRENCY = 16;
const STALL = 300_000;
const LOOK_EVERY = 1000;

export interface Plan {
  seed: number;
  records: number;
  faults: Fault[];
  tamperings: number;
  /** Faults that have not been reached after this long are left out. */
  minutes?: number;
  /** Whether a job of every other kind runs under the same faults. */
  company: boolean;
  signal?: AbortSignal;
  say?(line: string): void;
}

/** Runs jobs on a real stack through the faults of a plan, and throws if any guarantee is broken. */
export async function chaos(plan: Plan) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'stint-chaos-')));
  const model = await startSimulator();
  const run = new Run(plan, root, model);
  try {
    const outcome = await run.go().finally(() => run.end());
    rmSync(root, { recursive: true });
    return outcome;
  } catch (error) {
    throw new Error(`Chaos with seed ${plan.seed} failed; its files and logs are in ${root}.`, {
      cause: error,
    });
  } finally {
    await model.close();
  }
}

class Run {
  readonly #plan: Plan;
  readonly #root: string;
  readonly #model: Simulator;
  readonly #env: NodeJS.ProcessEnv;
  readonly #random: Random;
  readonly #company: Record<string, Workload>;
  readonly #provider: Provider;
  readonly #frozen: Process[] = [];
  readonly #woken: Process[] = [];
  /** The jobs that must be going, or complete. */
  readonly #watched = new Set<string>();
  #session!: Session;
  #pool!: pg.Pool;
  #follower: ChildProcess | undefined;
  #doubts = 0;
  #tamperings = 0;

  constructor(plan: Plan, root: string, model: Simulator) {
    this.#plan = plan;
    this.#root = root;
    this.#model = model;
    this.#random = new Random(plan.seed);
    const access = PROVIDERS.map((provider) => providerEnv(provider, model, root));
    this.#env = Object.assign({}, process.env, ...access, { STINT_HOME: join(root, 'home') });
    this.#company = plan.company ? companyFor(plan.records, plan.faults.length) : {};
    this.#provider = new Provider(model, plan.records, Object.values(this.#company));
  }

  readonly #sql: Sql = (text, values) =>
    throughOutages('', async () => (await this.#pool.query(text, values)).rows);
  readonly #path = (name: string): string => join(this.#root, name);
  readonly #status = (id: string): Promise<JobStatus> => throughOutages(id, () => status(this.#session, id));

  async go() {
    const { records, faults, tamperings, minutes = Number.POSITIVE_INFINITY } = this.#plan;
    const stopAt = Date.now() + minutes * 60_000;
    const fired: Fault[] = [];
    const stack = await connectToStack(this.#env, 'replace');
    this.#session = await Session.open(await settingsOf(stack), this.#env);
    this.#pool = new pg.Pool({ connectionString: stack.databaseUrl }).on('error', () => {});
    this.#pool.on('connect', (client) => client.on('error', () => {}));
    const inputs = [this.#path('messages.jsonl')];
    writeCorpus(inputs[0], records);
    const main = await this.#start(inputs, 'main', {});
    const others = await this.#startCompany();

    for (const [at, fault] of faults.entries()) {
      if (Date.now() > stopAt) break;
      // The last tenth is kept back, so that a storm always has calls to hit.
      await this.#advance((0.9 * (at + 1)) / faults.length, Math.floor(records / faults.length / 2));
      if (at === faults.length >> 1 && tamperings > 0)
        await this.#tamperMidway(main, Math.ceil(tamperings / 2));
      await this.#inflict(fault, main);
      fired.push(fault);
      this.#plan.say?.(`${at + 1}. ${fault}, at record ${this.#provider.main.answered.size}`);
    }
    await this.#finish();

    const { calls } = this.#model;
    const interruptions = fired.filter((fault) => !fault.includes('provider')).length;
    const allowed = Math.floor(1.1 * CONCURRENCY) * interruptions;
    const evidence = { sql: this.#sql, calls, repeats: allowed };
    const repeated = await checkBatch({ ...evidence, folder: this.#path('main'), inputs });
    for (const check of others) await check(interruptions);
    await this.#compareWithCleanRun(inputs);
    while (this.#tamperings < tamperings) await this.#tamper(() => verify(this.#session, main));
    assert((await verify(this.#session, main)).ok, 'With every change undone, the folder should pass.');
    return { fired, repeated, allowed, doubts: this.#doubts, brokenStreams: this.#provider.brokenStreams };
  }

  async end(): Promise<void> {
    this.#wakeZombies();
    this.#follower?.kill('SIGKILL');
    this.#provider.closed = true;
    for (const leash of this.#provider.leashes) leash.allowed = Number.POSITIVE_INFINITY;
    await Promise.all([this.#session?.close(), this.#pool?.end()]);
    await stopStack(this.#env);
  }

  async #start(inputs: string[], out: string, options: object): Promise<string> {
    const id = await jobs.startBatch(this.#session, inputs, this.#path(out), {
      concurrency: CONCURRENCY,
      ...options,
    });
    this.#watched.add(id);
    return id;
  }

  /** Returns how to check each. */
  async #startCompany() {
    const checks: ((faults: number) => Promise<unknown>)[] = [];
    for (const [name, workload] of Object.entries(this.#company)) {
      const { jobId, check } = await workload.start(this.#session, this.#root, this.#path(name));
      this.#watched.add(jobId);
      const ownCalls = () => this.#model.calls.filter((call) => workload.unitsOf(call).length > 0);
      checks.push((faults) => check({ sql: this.#sql, calls: ownCalls() }, faults));
    }
    return checks;
  }

  /** Lets the jobs reach a share of their work, and returns while the main one has up to `slack` to go. */
  async #advance(share: number, slack: number): Promise<void> {
    for (const leash of this.#provider.leashes) leash.allowed = Math.ceil(share * leash.total);
    if (this.#random.chance(10)) this.#endShipments(this.#plan.records / 800);
    if (this.#random.chance(30)) this.#wakeZombies();
    const { main } = this.#provider;
    // One fault in ten comes at once, in the recovery from the last.
    const goal = this.#random.chance(10) ? 1 : main.allowed - this.#random.below(slack);
    await this.#watchUntil(`record ${goal}`, () => main.answered.size >= goal);
  }

  async #inflict(fault: Fault, main: string): Promise<void> {
    await this.#follow(main);
    const pids = await this.#livePids();
    await FAULTS[fault]({
      pids,
      home: this.#path('home'),
      random: this.#random,
      sql: this.#sql,
      provider: this.#provider,
      follower: this.#follower?.pid,
      frozen: this.#frozen,
      currentPids: async () => (await findStack(this.#env))?.pids,
      until: (what, condition) => this.#until(what, condition),
    });
    await connectToStack(this.#env, 'offer');
  }

  /** The supervisor names a process that has just been killed, until it hears of it. */
  async #livePids(): Promise<StackInfo['pids']> {
    for (; ; await setTimeout(25)) {
      const { pids } = await connectToStack(this.#env, 'offer');
      const all = [pids.supervisor, pids.postgres, pids.temporal, pids.workers[0]];
      if (all.every((pid) => pid && identify(pid))) return pids;
    }
  }

  /** A person's terminal must outlast whatever does not kill it. */
  async #follow(jobId: string): Promise<void> {
    assert.equal(this.#follower?.exitCode ?? null, null, '`stint watch` gave up.');
    if (this.#follower?.signalCode === null) return;
    const { child, output } = startCommand(['watch', jobId], { cwd: this.#root, env: this.#env });
    this.#follower = child;
    // A command that cannot open the ledger says so and exits. Only one that is following has to hold on.
    await this.#until('`stint watch` to begin', () => /records/.test(output.stderr + output.stdout));
  }

  /** Answers the first `count` requests of each open Message Batch, and lets the rest expire. */
  #endShipments(count: number): void {
    for (const { id, status } of this.#model.batches)
      if (status !== 'ended')
        void this.#model.endBatch(id, (_, index) => (index < count ? 'run' : 'expired'));
  }

  #wakeZombies(): void {
    for (const zombie of this.#frozen) signal(zombie, 'SIGCONT');
    this.#woken.push(...this.#frozen.splice(0));
  }

  /** Throws if a job stops meanwhile. Only an agent's call in doubt may need a person. */
  async #watchUntil(what: string, condition: (states: string[]) => boolean): Promise<void> {
    let [lookedAt, statuses] = [0, [] as JobStatus[]];
    const look = async (): Promise<void> => {
      statuses = await Promise.all([...this.#watched].map(this.#status));
      for (const job of statuses) {
        if (['running', 'waiting', 'complete'].includes(job.state)) continue;
        const isDoubt = await throughOutages(job.id, () =>
          jobs.settleDoubt(this.#session, job, this.#path('sent.txt')),
        );
        assert(isDoubt, `A job is ${job.state}: ${JSON.stringify([job.out, job.reason, job.checkpoint])}`);
        this.#doubts++;
      }
      lookedAt = Date.now();
    };
    await this.#until(what, async () => {
      if (Date.now() > lookedAt + LOOK_EVERY) await look();
      return condition(statuses.map((job) => (job.settled ? job.state : 'running')));
    });
  }

  async #finish(): Promise<void> {
    for (const leash of this.#provider.leashes) leash.allowed = Number.POSITIVE_INFINITY;
    this.#model.configure({ batchEndsAfter: 50, latency: 0 });
    this.#endShipments(Number.POSITIVE_INFINITY);
    await this.#watchUntil('every job to complete', (states) =>
      states.every((state) => state === 'complete'),
    );
    this.#wakeZombies();
    await this.#until('the zombies to exit', () => !this.#woken.some(isAlive));
  }

  async #compareWithCleanRun(inputs: string[]): Promise<void> {
    await this.#start(inputs, 'clean', { fresh: true, concurrency: 64 });
    await this.#finish();
    for (const file of ['results.jsonl', 'summaries/messages.jsonl.md']) {
      const [ours, clean] = ['main', 'clean'].map((out) => readFileSync(join(this.#root, out, file)));
      assert(ours.equals(clean), `${file} is not that of a clean run.`);
    }
  }

  /** Each change is met by resuming the paused job, which must halt with no call. */
  async #tamperMidway(jobId: string, count: number): Promise<void> {
    const restsAs = (state: string) =>
      this.#until(`the job to be ${state}`, async () => {
        const job = await this.#status(jobId);
        assert.equal(
          this.#provider.mainCalls,
          calls ?? this.#provider.mainCalls,
          'A call was made on unchecked state.',
        );
        return job.state === state && job.settled;
      });
    let calls: number | undefined;
    await this.#until('a line on disk', async () => (await this.#status(jobId)).cursor > 0);
    this.#wakeZombies();
    await this.#until('the zombies to exit', () => !this.#woken.some(isAlive));
    this.#follower?.kill('SIGKILL');
    this.#follower = undefined;
    await throughOutages(jobId, () => pause(this.#session, jobId));
    this.#provider.closed = true;
    await restsAs('paused');
    calls = this.#provider.mainCalls;
    for (let left = count; left > 0; left--) {
      await this.#tamper(async () => {
        await resume(this.#session, jobId, {});
        await restsAs('halted');
        return (await this.#status(jobId)).checkpoint;
      });
    }
    this.#provider.closed = false;
    await resume(this.#session, jobId, {});
  }

  async #tamper(check: () => Promise<CheckpointReport | null>): Promise<void> {
    this.#plan.signal?.throwIfAborted();
    const { file, how, undo } = tamper(this.#path('main'), this.#random);
    const blamed = new Set((await check())?.discrepancies.map((each) => each.file));
    assert.deepEqual([...blamed], [file], `This was missed or misplaced: ${how} in ${file}.`);
    undo();
    this.#tamperings++;
    this.#plan.say?.(`found: ${how} in ${file}`);
  }

  async #until(what: string, condition: () => unknown): Promise<void> {
    for (const giveUpAt = Date.now() + STALL; ; await setTimeout(25)) {
      this.#plan.signal?.throwIfAborted();
      if (await condition()) return;
      assert(Date.now() < giveUpAt, `Waited ${STALL / 60_000} minutes for ${what}.`);
    }
  }
}
