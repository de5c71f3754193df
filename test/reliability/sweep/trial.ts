import assert from 'node:assert/strict';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ApplicationFailure } from '@temporalio/activity';
import { resume } from '../../../client/jobs/control.js';
import { status } from '../../../client/jobs/watch.js';
import { getJob, pauseJob } from '../../../db/jobs/jobs.js';
import type { JobStatus } from '../../../schema/jobs/status.js';
import { Random } from '../random.js';
import { Disk } from '../rig/disk.js';
import type { Place } from '../rig/rig.js';
import { type Life, type Operation, untapped, type Watcher } from '../rig/taps.js';
import { Worker } from '../rig/worker.js';
import { FAULTS, type FaultName, faultsOf, noRoom, type Traits, traitsOf, type Victim } from './faults.js';
import { Pace } from './pace.js';
import { agentSteps, batchSteps, type Ending, type TakeStep } from './steps.js';

/** An operation is named with its step, and its count among those of the same name, which other strands do not shift. */
export interface Aim {
  at: string;
  fault: FaultName;
  /** Whether an operation of the recovery fails too, and a person pauses the job if the disk is full. */
  twice: boolean;
}

const RECOVERY_OPERATIONS = 80;
const MOST_STEPS = 120;
const TRIES_WHILE_FULL = 3;
/** A commit that waits for room fails no step, so in Postgres room also comes after this many refusals. */
const REFUSALS_WHILE_FULL = 12;
const LONGEST_SLEEP = 15;
const CURSORS = `select cursor, sealed, replaces, path, records, bytes, hash from stint.jobs
  join stint.generations on job_id = jobs.id join stint.files on generation_id = generations.id
  where starts_with(out, $1) order by generations.id, path`;

/** One run of a job, through the faults that it is aimed at. It stands in for Temporal and the supervisor. */
export class Trial {
  readonly place: Place;
  readonly pace = new Pace();
  /** Every operation since `arm`, and the faults that befell them. */
  readonly operations = new Map<string, Traits>();
  readonly fired: { fault: FaultName; at: string }[] = [];
  readonly #aim: Aim | null;
  readonly #random: Random;
  readonly #counts = new Map<string, number>();
  readonly #workers: Worker[] = [];
  /** What each worker had committed under its leases when it lost them. */
  readonly #replaced = new Map<Worker, object[]>();
  #disk!: Disk;
  #isArmed = false;
  #untilSecond = Number.POSITIVE_INFINITY;
  #untilThaw = Number.POSITIVE_INFINITY;
  #full: { medium: Operation['medium']; refusals: number; failures: number } | null = null;
  #isPowerOut = false;
  #isPaused = false;
  #onLost = () => {};
  /** Once the job is at rest, the cursors as they were then and after each change that a zombie made. */
  #cursors: unknown[] | null = null;

  constructor(place: Place, aim: Aim | null) {
    this.place = place;
    this.#aim = aim;
    this.#random = new Random(JSON.stringify(aim));
  }

  /** Puts a folder on the simulated disk. */
  mount(folder: string): void {
    this.#disk = new Disk(folder);
  }

  /** For what a person has written. */
  syncAll(): void {
    this.#disk.syncAll();
  }

  /** Operations count, and can fail, from now on. */
  arm(): void {
    this.#isArmed = true;
  }

  /** Takes a job's steps until it is at rest, replacing each worker that dies or freezes. */
  async drive(jobId: string, kind: 'batch' | 'new batch' | 'agent'): Promise<JobStatus> {
    const onRound = () =>
      assert(
        this.#full?.medium !== 'file' || this.#full.failures === 0,
        'Stints were started on a full disk.',
      );
    const takeStep =
      kind === 'agent'
        ? agentSteps(jobId)
        : batchSteps(jobId, onRound, { startsInOneStep: kind === 'new batch' });
    const errors: string[] = [];
    for (let [steps, interrupted] = [0, true]; steps < MOST_STEPS; steps++) {
      const worker = this.#workers.at(-1) ?? this.#startWorker();
      const ending = await this.#step(worker, takeStep, interrupted).catch((error: unknown) => {
        if (error instanceof assert.AssertionError) throw error;
        const { type, message } = error as ApplicationFailure;
        errors.push(`${type}: ${message}`);
        return 'failed' as const;
      });
      interrupted = ending === 'failed' || ending === 'interrupted';
      if (worker.life.death.aborted || worker.life.isFrozen) {
        await this.#replace(worker);
        interrupted = true;
      } else if (ending === 'at rest' && this.#isPaused) {
        await this.#resume(jobId);
        interrupted = true;
      } else if (ending === 'at rest') return status(this.place.session, jobId);
      else if (ending === 'waiting') await this.#passTime();
      else if (ending === 'failed') await this.#afterFailure(jobId, errors.at(-1) ?? '');
    }
    const { reason } = await status(this.place.session, jobId);
    assert.fail(
      `The job never came to rest. Its steps failed with: ${[...new Set(errors)].join('; ')} ${reason?.message}`,
    );
  }

  /** Lets every zombie do its worst, and then cuts the power: what is complete must stay so. */
  async finish(): Promise<void> {
    this.#isArmed = false;
    this.#full = null;
    const cursors = [await this.#readCursors()];
    this.#cursors = cursors;
    this.#thaw();
    await Promise.all(this.#workers.map((worker) => worker.idle()));
    for (const later of cursors) assert.deepEqual(later, cursors[0], 'A zombie moved a cursor.');
    // A lease that made no call is deleted when its holder wakes, so some may have gone.
    for (const [worker, before] of this.#replaced)
      for (const lease of await this.#commitsOf(worker))
        assert(
          before.some((each) => isDeepStrictEqual(each, lease)),
          'A zombie committed under a lease that it had lost.',
        );
    await this.#cutPower();
  }

  async close(): Promise<void> {
    this.pace.end();
    await Promise.all(this.#workers.map((worker) => worker.kill()));
    this.#disk.close();
  }

  #step(worker: Worker, takeStep: TakeStep, interrupted: boolean): Promise<Ending> {
    return new Promise((resolve, reject) => {
      this.#onLost = () => resolve('interrupted');
      takeStep(worker, interrupted).then(resolve, reject);
    });
  }

  #startWorker(): Worker {
    const { session, root } = this.place;
    const watcher: Watcher = {
      disk: this.#disk,
      handle: (operation, life) => this.#handle(operation, life),
      label: (activity) => (this.#isArmed ? `${activity} ${this.#count(activity)}` : activity),
      sleep: (step, sleep) => this.#sleep(worker, step, sleep),
      nap: (rest) => this.pace.nap(worker, rest),
    };
    const worker = new Worker(session, join(root, 'home'), watcher);
    this.#workers.push(worker);
    return worker;
  }

  async #sleep(worker: Worker, step: string, sleep: (most?: number) => Promise<unknown>): Promise<unknown> {
    if (!step.startsWith('next')) return sleep(LONGEST_SLEEP);
    if (worker.running > 1) return sleep();
    // It waits for a lease that no step is renewing, which need not take the five seconds.
    await this.#backdateLeases(`= 'held'`);
    return sleep(LONGEST_SLEEP);
  }

  /** Message Batches end only now, and a shipment in doubt is not looked for for minutes. */
  async #passTime(): Promise<void> {
    const { model } = this.place;
    for (const { id, status } of model.batches) if (status !== 'ended') await model.endBatch(id);
    await this.#backdateLeases(`<> 'held'`);
  }

  #backdateLeases(state: string): Promise<unknown> {
    return this.place.sql(
      `update stint.leases set renewed_at = renewed_at - interval '1 minute'
       where state ${state} and job_id in (select id from stint.jobs where starts_with(out, $1))`,
      [this.place.root],
    );
  }

  #readCursors(): Promise<unknown> {
    return this.place.sql(CURSORS, [this.place.root]);
  }

  async #replace(worker: Worker): Promise<void> {
    if (this.#isPowerOut) await this.#cutPower();
    else if (worker.life.death.aborted) await worker.idle();
    await worker.loseLeases();
    this.#replaced.set(worker, await this.#commitsOf(worker));
    this.#startWorker();
    // Half of the zombies wake during the recovery, and the rest when the job is over.
    if (worker.life.isFrozen && this.#random.chance(50))
      this.#untilThaw = this.#random.below(2 * RECOVERY_OPERATIONS);
  }

  #commitsOf({ id }: Worker): Promise<object[]> {
    const revoked = `select id, commits from stint.leases where worker = $1 and state = 'revoked' and commits > 0`;
    return this.place.sql(revoked, [id]);
  }

  async #cutPower(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.kill()));
    this.#disk.cutPower(String(this.#random.below(2 ** 32)));
    this.#isPowerOut = false;
  }

  #thaw(): void {
    for (const { life } of this.#workers) life.thaw();
  }

  async #afterFailure(jobId: string, message: string): Promise<void> {
    if (this.#full === null || !message.startsWith('disk-full')) return;
    const { runState, halted, reason } = await getJob(this.place.session.ledger.db, jobId);
    // A zombie can end the epoch for which the reason was meant.
    const isGoing = !halted && (runState === 'running' || runState === 'waiting');
    if (isGoing && this.fired.every(({ fault }) => fault !== 'freeze'))
      assert.equal(reason?.code, 'disk-full', 'The status does not say that the disk is full.');
    if (this.#aim?.twice && this.#full?.failures === 1)
      this.#isPaused ||= await pauseJob(this.place.session.ledger.db, jobId, null);
    if (this.#full !== null && ++this.#full.failures >= TRIES_WHILE_FULL) this.#full = null;
  }

  /** A job that a person paused on a full disk stays paused when there is room, until they resume it. */
  async #resume(jobId: string): Promise<void> {
    const { session } = this.place;
    if (this.#full !== null) {
      this.#full = null;
      return;
    }
    assert.equal((await getJob(session.ledger.db, jobId)).runState, 'paused');
    this.#isPaused = false;
    await resume(session, jobId, {});
  }

  async #handle(operation: Operation, life: Life): Promise<unknown> {
    // Such as the folders above the simulated disk, and those searched for a program.
    if (operation.path?.startsWith(this.place.root) === false) return operation.perform();
    const isCurrent = life === this.#workers.at(-1)?.life;
    if (isCurrent && this.#untilThaw-- === 0)
      for (const zombie of this.#workers.slice(0, -1)) zombie.life.thaw();
    const fault = this.#isArmed && isCurrent ? this.#faultFor(operation) : null;
    if (fault !== null) return FAULTS[fault].inflict(operation, this.#victim(life));
    if (operation.needsRoom && operation.medium === this.#full?.medium) {
      if (operation.medium === 'database' && ++this.#full.refusals === REFUSALS_WHILE_FULL) this.#full = null;
      throw noRoom(operation);
    }
    const result = await operation.perform();
    if (operation.medium === 'database' && operation.changes) {
      this.pace.stir();
      this.#cursors?.push(await untapped(() => this.#readCursors()));
    }
    return result;
  }

  #count(name: string): number {
    const count = (this.#counts.get(name) ?? 0) + 1;
    this.#counts.set(name, count);
    return count;
  }

  #faultFor(operation: Operation): FaultName | null {
    const at = `${operation.name} #${this.#count(operation.name)}`;
    this.operations.set(at, traitsOf(operation));
    let fault: FaultName;
    if (at === this.#aim?.at) {
      fault = this.#aim.fault;
      if (this.#aim.twice) this.#untilSecond = this.#random.below(RECOVERY_OPERATIONS);
    } else if (this.#untilSecond-- === 0) fault = this.#random.pick(faultsOf(traitsOf(operation)));
    else return null;
    this.fired.push({ fault, at });
    this.pace.end();
    return fault;
  }

  #victim(life: Life): Victim {
    const lose = () => life === this.#workers.at(-1)?.life && this.#onLost();
    return {
      crash: ({ cutPower } = { cutPower: false }) => {
        this.#isPowerOut ||= cutPower && life === this.#workers.at(-1)?.life;
        life.kill();
        lose();
        throw life.death.reason;
      },
      freeze: async () => {
        if (!life.death.aborted) life.freeze();
        lose();
        await life.awake();
      },
      fill: (medium) => {
        this.#full = { medium, refusals: 0, failures: 0 };
      },
    };
  }
}
