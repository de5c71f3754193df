import { EventEmitter } from 'node:events';
import { limitsOf } from '../../core/jobs/limits.js';
import { isCacheable } from '../../core/windows/size.js';
import type { PaceNews } from '../../db/calls/paces.js';
import { type Job, setWaiting } from '../../db/jobs/jobs.js';
import type { Ledger } from '../../db/postgres/connection.js';
import { isCleared, renewLeases } from '../../db/workers/leases.js';
import type { Reply } from '../../schema/calls/reply.js';
import type { Window } from '../../schema/calls/window.js';
import type { Limits } from '../../schema/jobs/options.js';
import { Health } from './health.js';
import { Limiter } from './limits/limiter.js';
import type { Pacer } from './limits/pacer.js';
import { Slots } from './slots.js';

const RENEW_EVERY = 500;
/** Less than the time after which a lease that is not renewed can be taken over. */
const GRANT_LASTS = 4000;
/** The cache can be read once the first response starts, which is long before a slow one ends. */
const LONGEST_WARMING = 10_000;

export interface Member {
  leaseId: number;
  epoch: number;
  stop(): void;
}

/** One worker's part in one job: its stints draw on the same slots, and their leases are renewed together. */
export class ActiveJob {
  readonly slots = new Slots();
  readonly health = new Health();
  readonly members = new Set<Member>();
  limits: Limits;
  workers = 1;
  readonly #jobId: string;
  readonly #limiter: Limiter;
  readonly #pacers = new Set<Pacer>();
  #waitedForMoney = false;
  #granted = 0;
  #grantedAt = 0;
  /** Until the prompt cache is warm, one worker makes one call at a time, and the others none. */
  #warming: 'here' | 'elsewhere' | null = null;
  /** Null until the first window is seen. */
  #cacheable: boolean | null = null;
  #firstWindowAt = Number.POSITIVE_INFINITY;
  #answered = false;

  constructor(job: Job, limiter: Limiter) {
    this.#jobId = job.id;
    this.#limiter = limiter;
    this.limits = limitsOf(job.options);
  }

  pacer(endpoint: string, model: string): Pacer {
    const pacer = this.#limiter.pacer(this.#jobId, endpoint, model);
    this.#pacers.add(pacer);
    return pacer;
  }

  /** Call before asking for a slot. */
  expect(window: Window): void {
    if (this.#cacheable !== null) return;
    this.#cacheable = isCacheable(window);
    this.#firstWindowAt = Date.now();
    this.#setSlots();
  }

  observe(model: string, reply: Reply): void {
    this.health.observe(model, reply);
    if (this.#answered || reply.kind !== 'completion') return;
    this.#answered = true;
    this.#setSlots();
  }

  waitForMoney(): void {
    this.#waitedForMoney = true;
  }

  async renew(ledger: Ledger, worker: string): Promise<void> {
    const members = [...this.members];
    const ids = members.map((member) => member.leaseId);
    const claim = { jobId: this.#jobId, worker };
    const askedAt = Date.now();
    const inUse = Math.max(this.#granted, this.slots.inUse);
    const { job, held, slots, workers, warmer } = await renewLeases(ledger, claim, ids, inUse, this.#news());
    for (const member of members) {
      if (!held.includes(member.leaseId) || !isCleared(job, member.epoch)) member.stop();
    }
    this.limits = limitsOf(job.options);
    this.workers = workers;
    this.#granted = slots;
    this.#grantedAt = askedAt;
    this.#warming = warmer === null ? null : warmer === worker ? 'here' : 'elsewhere';
    this.#setSlots();

    const verdict = this.health.verdict();
    const wasOut = job.reason?.code === 'outage' || job.reason?.code === 'rate-limited';
    const isNews = wasOut ? verdict?.remedy !== job.reason?.remedy : verdict !== null;
    if (verdict !== undefined && isNews) {
      await setWaiting(ledger.db, job.id, job.epoch, verdict);
    }
  }

  #isWarm(): boolean {
    return this.#answered || this.#cacheable === false || Date.now() - this.#firstWindowAt > LONGEST_WARMING;
  }

  #setSlots(): void {
    const cold = this.#warming !== null && !this.#isWarm();
    const limit = cold ? Math.min(this.#granted, this.#warming === 'here' ? 1 : 0) : this.#granted;
    this.slots.setLimit(limit, this.#grantedAt + GRANT_LASTS);
  }

  #news(): PaceNews {
    const pacers = [...this.#pacers];
    const wanted = pacers.flatMap((pacer) => pacer.concurrency ?? []);
    const money = this.#waitedForMoney ? ({ limit: 'budget', owner: 'job', perMinute: null } as const) : null;
    this.#waitedForMoney = false;
    return {
      concurrency: wanted.length === 0 ? null : Math.max(...wanted),
      throttle: money ?? pacers.find((pacer) => pacer.throttle !== null)?.throttle ?? null,
      warm: this.#isWarm(),
    };
  }
}

export class ActiveJobs {
  readonly limiter: Limiter;
  readonly #byJob = new Map<string, ActiveJob>();
  readonly #idle = new EventEmitter().setMaxListeners(0);
  readonly #ledger: Ledger;
  readonly #worker: string;

  constructor(ledger: Ledger, worker: string) {
    this.limiter = new Limiter(ledger);
    this.#ledger = ledger;
    this.#worker = worker;
  }

  join(job: Job, member: Member): ActiveJob {
    const existing = this.#byJob.get(job.id);
    const share = existing ?? new ActiveJob(job, this.limiter);
    share.members.add(member);
    if (existing === undefined) {
      this.#byJob.set(job.id, share);
      void this.#keepRenewing(share);
    }
    return share;
  }

  /** Leave before releasing the lease, so that a share never outlives the leases that record its slots. */
  leave(jobId: string, member: Member): void {
    const share = this.#byJob.get(jobId);
    share?.members.delete(member);
    if (share?.members.size === 0) this.#byJob.delete(jobId);
  }

  /** Call once a member that has left has released its lease. */
  released(jobId: string): void {
    if (!this.#byJob.has(jobId)) this.#idle.emit(jobId);
  }

  /** Waits so long, or until the last of the job's stints on this worker has ended. */
  untilIdle(jobId: string, milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        this.#idle.off(jobId, end);
        resolve();
      };
      const timer = setTimeout(end, milliseconds);
      this.#idle.on(jobId, end);
    });
  }

  async #keepRenewing(share: ActiveJob): Promise<void> {
    if (share.members.size === 0) return;
    // While Postgres is away the stints' commits stall, which stops their calls; nothing more is needed here.
    await share.renew(this.#ledger, this.#worker).catch(() => {});
    setTimeout(() => void this.#keepRenewing(share), RENEW_EVERY).unref();
  }
}
