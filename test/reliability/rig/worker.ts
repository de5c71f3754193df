import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { asyncLocalStorage, type Context } from '@temporalio/activity';
import { Endpoints } from '../../../activities/calls/endpoints.js';
import { Leases } from '../../../activities/calls/leases.js';
import { diskActivities, ledgerActivities } from '../../../activities/index.js';
import type { Session } from '../../../client/session.js';
import { jobsWithWork } from '../../../db/jobs/jobs.js';
import { revokeSupervisorLeases } from '../../../db/jobs/leases.js';
import { Life, untapped, type Watcher } from './taps.js';

type Activities = ReturnType<typeof ledgerActivities> & ReturnType<typeof diskActivities>;

const NO_TEMPORAL = { info: {}, heartbeat() {}, log: { info() {}, warn() {} } } as unknown as Context;

/** The real activities, in this process and with no Temporal. */
export class Worker {
  readonly id: string;
  readonly life: Life;
  readonly activities: Activities;
  readonly #running = new Map<Promise<unknown>, string>();
  /** What a successor does first, or else what the lapse of the leases comes to. */
  readonly loseLeases: () => Promise<void>;
  readonly workingAgents: (fleetId: string) => Promise<string[]>;

  constructor({ ledger, settings }: Session, home: string, watcher: Watcher) {
    this.life = new Life(watcher);
    setMaxListeners(0, this.life.death);
    const seat = randomUUID();
    const worker = `${seat}/1`;
    this.id = worker;
    const [endpoints, leases] = [new Endpoints([]), new Leases(ledger, worker, this.life.death)];
    const untilIdle = leases.untilIdle.bind(leases);
    leases.untilIdle = async (...args) => {
      const rest = () => untilIdle(...args);
      await untapped(() => watcher.nap?.(rest) ?? rest());
    };
    const services = { ledger, settings, worker, home, endpoints, leases, draining: this.life.death };
    const all = Object.entries({ ...ledgerActivities(services), ...diskActivities(services) });
    const inLife = all.map(([name, activity]) => [
      name,
      (...args: unknown[]) =>
        this.#track(name, () => this.life.run(watcher.label?.(name) ?? name, () => activity(...args))),
    ]);
    this.activities = Object.fromEntries(inLife);
    this.loseLeases = () => revokeSupervisorLeases(ledger.db, seat);
    this.workingAgents = async (fleetId) =>
      (await jobsWithWork(ledger.db)).filter(({ parentId }) => parentId === fleetId).map(({ id }) => id);
  }

  get running(): number {
    return this.#running.size;
  }

  /** Resolves once none of its activities is running, or none of this name. */
  async idle(name?: string): Promise<void> {
    const left = () => [...this.#running].filter(([, each]) => each === (name ?? each)).map(([run]) => run);
    while (left().length > 0) await Promise.allSettled(left());
  }

  async kill(): Promise<void> {
    this.life.kill();
    await this.idle();
  }

  #track<T>(name: string, start: () => Promise<T>): Promise<T> {
    const activity = asyncLocalStorage.run(NO_TEMPORAL, start);
    this.#running.set(activity, name);
    return activity.finally(() => this.#running.delete(activity));
  }
}
