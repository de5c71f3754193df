import type { Ledger } from '../../db/connection.js';
import { type Job, setWaiting } from '../../db/jobs.js';
import { isCleared, renewLeases } from '../../db/leases.js';
import { type Limits, limitsOf } from '../../schema/options.js';
import { Health } from './health.js';
import { Slots } from './slots.js';

const RENEW_EVERY = 500;

export interface Member {
  leaseId: number;
  epoch: number;
  stop(): void;
}

/** One worker's part in one job: its stints draw on the same slots, and their leases are renewed together. */
export class Share {
  readonly slots = new Slots();
  readonly health = new Health();
  readonly members = new Set<Member>();
  limits: Limits;
  readonly #jobId: string;

  constructor(job: Job) {
    this.#jobId = job.id;
    this.limits = limitsOf(job.options);
  }

  async renew(ledger: Ledger, worker: string): Promise<void> {
    const members = [...this.members];
    const ids = members.map((member) => member.leaseId);
    const { job, held, slots } = await renewLeases(
      ledger,
      { jobId: this.#jobId, worker },
      ids,
      this.slots.inUse,
    );
    for (const member of members) {
      if (!held.includes(member.leaseId) || !isCleared(job, member.epoch)) member.stop();
    }
    this.limits = limitsOf(job.options);
    this.slots.setLimit(slots);

    const verdict = this.health.verdict();
    const wasOut = job.reason?.code === 'outage';
    if (verdict !== undefined && wasOut === (verdict === null)) {
      await setWaiting(ledger.db, job.id, job.epoch, verdict);
    }
  }
}

export class Shares {
  readonly #byJob = new Map<string, Share>();
  readonly #ledger: Ledger;
  readonly #worker: string;

  constructor(ledger: Ledger, worker: string) {
    this.#ledger = ledger;
    this.#worker = worker;
  }

  join(job: Job, member: Member): Share {
    const existing = this.#byJob.get(job.id);
    const share = existing ?? new Share(job);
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

  async #keepRenewing(share: Share): Promise<void> {
    if (share.members.size === 0) return;
    // While Postgres is away the stints' commits stall, which stops their calls; nothing more is needed here.
    await share.renew(this.#ledger, this.#worker).catch(() => {});
    setTimeout(() => void this.#keepRenewing(share), RENEW_EVERY).unref();
  }
}
