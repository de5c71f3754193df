import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { asyncLocalStorage, type Context } from '@temporalio/activity';
import { Shares } from '../../../activities/batch/share.js';
import { diskActivities, ledgerActivities } from '../../../activities/index.js';
import { Endpoints } from '../../../activities/model/endpoints.js';
import type { Session } from '../../../client/session.js';
import { revokeSeat } from '../../../db/leases.js';
import { Life, type Watcher } from './taps.js';

type Activities = ReturnType<typeof ledgerActivities> & ReturnType<typeof diskActivities>;

const NO_TEMPORAL = { heartbeat() {}, log: { info() {}, warn() {} } } as unknown as Context;

/** The real activities, in this process and with no Temporal. */
export class Worker {
  readonly id: string;
  readonly life: Life;
  readonly activities: Activities;
  readonly #running = new Set<Promise<unknown>>();
  /** What a successor does first, or else what the lapse of the leases comes to. */
  readonly loseLeases: () => Promise<void>;

  constructor({ ledger, settings }: Session, home: string, watcher: Watcher) {
    this.life = new Life(watcher);
    setMaxListeners(0, this.life.death);
    const seat = randomUUID();
    const worker = `${seat}/1`;
    this.id = worker;
    const [endpoints, shares] = [new Endpoints((model) => model), new Shares(ledger, worker)];
    const services = { ledger, settings, worker, home, endpoints, shares, draining: this.life.death };
    const all = Object.entries({ ...ledgerActivities(services), ...diskActivities(services) });
    const inLife = all.map(([name, activity]) => [
      name,
      (...args: unknown[]) =>
        this.#track(asyncLocalStorage.run(NO_TEMPORAL, () => this.life.run(name, () => activity(...args)))),
    ]);
    this.activities = Object.fromEntries(inLife);
    this.loseLeases = () => revokeSeat(ledger.db, seat);
  }

  /** Resolves once none of its activities is running. */
  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.allSettled(this.#running);
  }

  async kill(): Promise<void> {
    this.life.kill();
    await this.idle();
  }

  #track<T>(activity: Promise<T>): Promise<T> {
    this.#running.add(activity);
    return activity.finally(() => this.#running.delete(activity));
  }
}
