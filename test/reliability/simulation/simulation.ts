/**
 * One batch, on a disk that loses what was not synced. Only one thing happens at a time, down to the single
 * operation, and the seed chooses which: so a seed that fails fails again in the same way.
 */
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkpoint } from '../../../activities/checkpoint/checkpoint.js';
import { pause, repair, resume, retry } from '../../../client/jobs/control.js';
import { status } from '../../../client/jobs/watch.js';
import { messageOf } from '../../../core/errors.js';
import type { BatchAction, Round } from '../../../schema/temporal/batch.js';
import { checkBatch } from '../checker/batch.js';
import * as jobs from '../jobs.js';
import { Random } from '../random.js';
import { Disk } from '../rig/disk.js';
import type { Place } from '../rig/rig.js';
import { Worker } from '../rig/worker.js';
import { Actor } from './actor.js';

const EVENTS = 70;
const MOST_ZOMBIES = 4;
const MOST_STEPS_TO_REST = 100;
const WEIGHTS = { work: 76, answer: 5, freeze: 7, crash: 1, 'power cut': 4, person: 3, verify: 2, tamper: 2 };

export type Event = keyof typeof WEIGHTS;

export class Simulation {
  /** Every event, and every operation of every actor. */
  readonly trace: string[] = [];
  readonly events: string[] = [];
  readonly #place: Place;
  readonly #random: Random;
  readonly #folder: string;
  readonly #disk: Disk;
  /** Takes the steps that touch no file, each of them whole. */
  readonly #planner: Worker;
  #jobId = '';
  #inputs: string[] = [];
  #round: Round | null = null;
  #interrupted = true;
  #current: Actor | null = null;
  /** Each with the chance, in percent, that it wakes for a moment after any event. */
  readonly #zombies = new Map<Actor, number>();
  #actors = 0;

  constructor(place: Place, seed: number) {
    this.#place = place;
    this.#random = new Random(`simulation ${seed}`);
    mkdirSync(join(place.root, 'disk'));
    this.#disk = new Disk(join(place.root, 'disk'));
    this.#folder = join(place.root, 'disk/new/out');
    this.#planner = new Worker(place.session, place.root, { disk: this.#disk });
  }

  async run(): Promise<void> {
    try {
      this.#setModel(true);
      await this.#submit();
      for (let count = 0; count < EVENTS; count++) {
        await this.#happen(this.#random.weighted<Event>(WEIGHTS));
        await this.#stirZombies();
      }
      await this.#finish();
    } finally {
      await this.#killAll();
      this.#disk.close();
    }
  }

  async #happen(event: Event): Promise<void> {
    if (event === 'work') return this.#work();
    if (event === 'answer') return this.#answer(1 + this.#random.below(4));
    if (event === 'person') return this.#person();
    if (event === 'tamper') return this.#tamper();
    if (event === 'verify') return this.#verify();
    if (event === 'power cut') return this.#cutPower();
    if (this.#current === null) return;
    this.#note(event);
    if (event === 'crash') await this.#current.kill();
    // A successor on the same seat revokes the lease at once. On another, it is held until it is taken over.
    if (this.#random.chance(50)) await this.#current.worker.loseLeases();
    this.#abandon();
  }

  #note(event: string): void {
    this.events.push(event);
    this.trace.push(`-- ${event}`);
  }

  /** The workflow goes on without waiting for its activity. */
  #abandon(): void {
    if (this.#current?.isDone === false) this.#zombies.set(this.#current, this.#random.pick([2, 10, 50]));
    this.#current = null;
    this.#interrupted = true;
  }

  async #stirZombies(): Promise<void> {
    for (const [zombie, odds] of this.#zombies) {
      if (this.#zombies.size > MOST_ZOMBIES) await zombie.step(Number.POSITIVE_INFINITY);
      else if (this.#random.chance(odds)) await zombie.step(this.#random.pick([1, 1, 3, 20]));
      if (zombie.isDone) this.#zombies.delete(zombie);
    }
  }

  async #work(operations = 1 + this.#random.below(28)): Promise<void> {
    this.#current ??= await this.#nextActor();
    await this.#current?.step(operations);
    if (!this.#current?.isDone) return;
    const { error } = this.#current;
    if (error !== undefined) this.trace.push(`failed: ${messageOf(error)}`);
    this.#interrupted ||= error !== undefined;
    this.#current = null;
  }

  async #nextStep(): Promise<BatchAction> {
    const step = await this.#planner.activities.nextBatchAction(this.#jobId, this.#interrupted);
    this.#interrupted = false;
    if (step.kind === 'stints') this.#round = step;
    return step;
  }

  /** Null when the job is at rest. */
  async #nextActor(): Promise<Actor | null> {
    const step = await this.#nextStep();
    await this.#assertNotHalted();
    if (step.kind !== 'folder' && step.kind !== 'stints') return null;
    const turn = { jobId: this.#jobId, epoch: step.epoch };
    if (step.kind === 'stints') await this.#answer(1 + this.#random.below(3));
    const actor = this.#newActor();
    await actor.start((activities) =>
      step.kind === 'folder'
        ? activities[step.task](turn)
        : activities.publish(turn).then(() => activities.checkIncrement(turn)),
    );
    return actor;
  }

  #newActor(): Actor {
    const { session, root } = this.#place;
    return new Actor(`#${++this.#actors}`, { session, home: root, disk: this.#disk, trace: this.trace });
  }

  async #assertNotHalted(): Promise<void> {
    const [{ halted }] = await this.#place.sql('select halted from stint.jobs where id = $1', [this.#jobId]);
    if (!halted) return;
    const { checkpoint } = await status(this.#place.session, this.#jobId);
    assert.fail(`The job halted with no tampering: ${JSON.stringify(checkpoint?.discrepancies)}`);
  }

  /** A real stint, on a few records that are mostly the next. */
  async #answer(count: number): Promise<void> {
    if (this.#round === null) return;
    const { epoch, passId } = this.#round;
    const pending = await this.#place.sql(
      `select index from stint.records where pass_id = $1 and status = 'pending' order by index`,
      [passId],
    );
    if (pending.length === 0) return;
    const first = (this.#random.chance(75) ? pending[0] : this.#random.pick(pending)).index;
    const order = { jobId: this.#jobId, epoch, passId, first, last: first + count - 1 };
    this.trace.push(`stint ${first}+${count}: ${await this.#planner.activities.stint(order)}`);
  }

  async #verify(): Promise<void> {
    const [{ writing }] = await this.#generation();
    if (writing !== false) return;
    this.#note('verify');
    const actor = this.#newActor();
    // One try: the activity would try again for a minute if the files were being rewritten.
    await actor.start(() =>
      actor.worker.life.run('verify', () => checkpoint(this.#place.session.ledger, this.#jobId, 'verify')),
    );
    this.#zombies.set(actor, 50);
  }

  #generation() {
    return this.#place.sql(
      `select replaces is not null or rebuild is not null as writing, run_state as "runState", bytes::int from stint.jobs
       left join stint.generations on generations.id = (select max(id) from stint.generations where job_id = $1)
       left join stint.files on generation_id = generations.id and path = 'results.jsonl' where jobs.id = $1`,
      [this.#jobId],
    );
  }

  async #killAll(): Promise<void> {
    this.#abandon();
    for (const zombie of this.#zombies.keys()) await zombie.kill();
    this.#zombies.clear();
  }

  async #cutPower(): Promise<void> {
    this.#note('power cut');
    await this.#killAll();
    this.#disk.cutPower(String(this.#random.below(2 ** 32)));
  }

  #setModel(refuses: boolean): void {
    this.#place.model.configure({ latency: 0, script: (call) => jobs.answerByText(call, refuses) });
  }

  /** Two or three sources, of which each revision keeps some records and changes others. */
  async #submit(): Promise<void> {
    const { session, root, topic } = this.#place;
    const names = this.#random.pick([
      ['a', 'b'],
      ['a', 'c'],
      ['b', 'a', 'c'],
    ]);
    this.#inputs = names.map((name) => {
      const records = jobs.mixedRecords(
        `${topic} ${name}${this.#random.below(2)}`,
        3 + this.#random.below(6),
      );
      return jobs.writeRecords(join(root, `${name}.jsonl`), records);
    });
    this.#jobId = await jobs.startBatch(session, this.#inputs, this.#folder, { concurrency: 4 });
  }

  async #person(): Promise<void> {
    const { session } = this.#place;
    const effectOf = this.#random.weighted({ revise: 3, retry: 2, repair: 2, pause: 1 });
    this.#note(effectOf);
    if (effectOf === 'revise') await this.#submit();
    if (effectOf === 'repair') await repair(session, this.#jobId);
    if (effectOf === 'retry') {
      this.#setModel(this.#random.chance(50));
      await retry(session, this.#jobId, {});
    }
    if (effectOf === 'pause') await pause(session, this.#jobId);
    this.#abandon();
    if (effectOf !== 'pause') return;
    await this.#work(this.#random.below(40));
    await resume(session, this.#jobId, {});
    this.#abandon();
  }

  /** A byte is changed while the machine is down. The job must halt before any call, and is then mended. */
  async #tamper(): Promise<void> {
    const { session } = this.#place;
    const [{ writing, runState, bytes }] = await this.#generation();
    if (writing || runState !== 'running' || !bytes) return;
    await this.#cutPower();
    this.#note('tamper');
    const path = join(this.#folder, 'results.jsonl');
    const [intact, at] = [readFileSync(path), this.#random.below(bytes)];
    this.#write(path, intact.with(at, intact[at] ^ 1));
    const step = await this.#nextStep();
    assert(step.kind === 'folder', 'Work began with no checkpoint.');
    await this.#planner.activities[step.task]({ jobId: this.#jobId, epoch: step.epoch });
    assert.equal((await status(session, this.#jobId)).state, 'halted', 'A changed byte was missed.');
    if (this.#random.chance(50)) return repair(session, this.#jobId).then(() => {});
    this.#write(path, intact);
    await resume(session, this.#jobId, {});
  }

  #write(path: string, bytes: Uint8Array): void {
    writeFileSync(path, bytes);
    this.#disk.syncAll();
  }

  /** The job is left to complete. Then every zombie runs to its end, and the power is cut. */
  async #finish(): Promise<void> {
    const { sql, model } = this.#place;
    for (let steps = 0; ; steps++) {
      assert(steps < MOST_STEPS_TO_REST, 'The job never came to rest.');
      await this.#answer(100);
      await this.#work(Number.POSITIVE_INFINITY);
      await this.#stirZombies();
      const [job] = await sql(
        `select run_state = 'complete' and settled as over from stint.jobs where id = $1`,
        [this.#jobId],
      );
      if (job.over) break;
    }
    for (const zombie of this.#zombies.keys()) await zombie.step(Number.POSITIVE_INFINITY);
    await this.#cutPower();
    const evidence = { sql, calls: model.calls, folder: this.#folder, inputs: this.#inputs };
    await checkBatch({ ...evidence, repeats: 0, noZombies: true });
  }
}
