import { limitsOf } from '../../core/jobs/limits.js';
import { isCacheable } from '../../core/windows/size.js';
import type { PaceReport } from '../../db/calls/paces.js';
import { getJob, type Job, setWaiting } from '../../db/jobs/jobs.js';
import { renewLeases } from '../../db/jobs/leases.js';
import type { Ledger } from '../../db/postgres/query.js';
import type { Reply } from '../../schema/calls/reply.js';
import type { Window } from '../../schema/calls/window.js';
import type { Limits, Options } from '../../schema/jobs/options.js';
import { Health } from './health.js';
import type { Limiter } from './limits/limiter.js';
import type { Pacer } from './limits/pacer.js';
import { Slots } from './slots.js';

/** Less than the time after which a lease that is not renewed can be taken over. */
const GRANT_LASTS = 4000;
/** The cache can be read once the first response starts, which is long before a slow one ends. */
const LONGEST_WARMING = 10_000;

/** Starts a call once the worker is under its cap on calls in flight. */
export type CallCap = <T>(call: () => Promise<T>) => Promise<T>;

/** One worker's part in one job: its stints draw on the same slots, and their leases are renewed together. */
export class ActiveJob {
  readonly slots = new Slots();
  readonly health = new Health();
  readonly underCap: CallCap;
  /** What each lease, by its id, is told after a renewal. */
  readonly leases = new Map<number, (job: Job, isHeld: boolean) => void>();
  options: Options;
  limits: Limits;
  workers = 1;
  readonly #jobId: string;
  /** The job whose ceilings on the rate of calls apply: the agents of a fleet share the fleet's. */
  readonly #rateOwner: string;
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

  constructor(job: Job, limiter: Limiter, underCap: CallCap) {
    this.underCap = underCap;
    this.#jobId = job.id;
    this.#rateOwner = job.parentId ?? job.id;
    this.#limiter = limiter;
    this.options = job.options;
    this.limits = limitsOf(job.options);
  }

  pacer(endpoint: string, model: string): Pacer {
    const pacer = this.#limiter.pacer(this.#rateOwner, endpoint, model);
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
    const leases = [...this.leases];
    const ids = leases.map(([id]) => id);
    const claim = { jobId: this.#jobId, worker };
    const askedAt = Date.now();
    const inUse = Math.max(this.#granted, this.slots.inUse);
    const { job, held, slots, workers, warmer } = await renewLeases(ledger, claim, ids, inUse, this.#news());
    for (const [id, tell] of leases) tell(job, held.includes(id));
    const { requestsPerMinute, inputTokensPerMinute, outputTokensPerMinute } = (
      job.parentId === null ? job : await getJob(ledger.db, job.parentId)
    ).options;
    this.options = job.options;
    this.limits = {
      ...limitsOf(job.options),
      requestsPerMinute,
      inputTokensPerMinute,
      outputTokensPerMinute,
    };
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

  #news(): PaceReport {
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
