import type { Client } from '@temporalio/client';
import type { Ledger } from '../db/connection.js';
import { type Job, jobsWithWork } from '../db/jobs.js';
import { wakeOrder, workflowType } from '../schema/queues.js';

/**
 * The ledger is changed first and the workflow told second, so a crash can come between. This tells it then,
 * and starts a workflow for a job whose own has been lost.
 */
export class Sweeper {
  /** Whether any job has work to do. True until the ledger has said otherwise. */
  busy = true;
  readonly #ledger: Ledger;
  readonly #temporal: Client;
  #lagging = new Set<string>();

  constructor(ledger: Ledger, temporal: Client) {
    this.#ledger = ledger;
    this.#temporal = temporal;
  }

  /** `patient` leaves a job for one sweep, since its signal is most likely on the way. */
  async sweep(manner: 'patient' | 'prompt'): Promise<void> {
    const jobs = await jobsWithWork(this.#ledger.db);
    this.busy = jobs.length > 0;
    const before = this.#lagging;
    this.#lagging = new Set();
    for (const job of jobs.filter(({ seenEpoch, epoch }) => seenEpoch < epoch)) {
      const change = `${job.id} ${job.epoch}`;
      if (manner === 'patient' && !before.has(change)) this.#lagging.add(change);
      else await this.#wake(job);
    }
  }

  async #wake(job: Job): Promise<void> {
    await this.#temporal.withDeadline(Date.now() + 5000, () =>
      this.#temporal.workflow.signalWithStart(workflowType(job.kind), wakeOrder(this.#ledger.id, job)),
    );
  }
}
