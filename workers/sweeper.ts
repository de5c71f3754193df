import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { WorkflowExecutionInfo } from '@temporalio/client';
import { type Client, type WorkflowExecutionStatusName, WorkflowNotFoundError } from '@temporalio/client';
import type { WorkflowIdConflictPolicy } from '@temporalio/common';
import { and } from 'drizzle-orm';
import { MARKER_FILE, parseMarker } from '../core/jobs/folder-marker.js';
import { KINDS } from '../core/jobs/kinds.js';
import { jobQueue, wakeOrder } from '../core/temporal/queues.js';
import { anyWorkerOn } from '../db/hosts/workers.js';
import {
  cancelJob,
  getJob,
  hasWork,
  inEpoch,
  interruptJob,
  type Job,
  jobOfWorkflow,
  jobsWithWork,
  pauseJob,
  stoppedJobs,
} from '../db/jobs/jobs.js';
import { jobsWithSilentLeases } from '../db/jobs/leases.js';
import type { Ledger } from '../db/postgres/query.js';
import { Admission } from './admission.js';
import { introductionOf } from './introduction.js';

/** Asking Temporal about each job is slower, so it is done only every so many sweeps. */
const AUDIT_EVERY = 3;
/** About half a minute's worth. */
const MOST_IGNORED_WAKES = 8;

/**
 * The ledger is changed first and the workflow told second, so a crash can come between. This tells it then,
 * and starts a workflow for a job whose own has been lost.
 */
export class Sweeper {
  /** Whether any job has work to do. True until the ledger has said otherwise. */
  busy = true;
  readonly #ledger: Ledger;
  readonly #temporal: Client;
  readonly #host: string;
  readonly #build: string;
  readonly #admission: Admission;
  #sweeps = 0;
  #silent = new Set<string>();
  #lagging = new Set<string>();
  /** How often each workflow has been woken since it last read the ledger. */
  #ignoredWakes = new Map<string, number>();

  /** `build` names this worker's workflow code. */
  constructor(ledger: Ledger, temporal: Client, host: string, build: string) {
    this.#build = build;
    this.#host = host;
    this.#ledger = ledger;
    this.#temporal = temporal;
    this.#admission = new Admission(ledger.db, (job) => this.#wakeOrReplace(job));
  }

  /** `patient` leaves a job for one sweep, since its signal is most likely on the way. */
  async sweep(manner: 'patient' | 'prompt'): Promise<void> {
    const jobs = await jobsWithWork(this.#ledger.db);
    this.busy = jobs.length > 0;
    const before = this.#lagging;
    this.#lagging = new Set();
    const behind = jobs.filter(({ seenEpoch, epoch }) => seenEpoch < epoch);
    this.#ignoredWakes = new Map(
      behind.map((job) => [lastRead(job), this.#ignoredWakes.get(lastRead(job)) ?? 0]),
    );
    for (const job of behind) {
      const change = `${job.id} ${job.epoch}`;
      if (manner === 'patient' && !before.has(change)) this.#lagging.add(change);
      else if (!this.#admission.offer(job)) await this.#wakeOrReplace(job);
    }
    if (manner === 'patient') await this.#interruptSilent(jobs);
    if (manner === 'patient' && this.#sweeps++ % AUDIT_EVERY > 0) return;
    for (const job of jobs) {
      if (job.host !== this.#host) await this.#adopt(job);
      if (job.seenEpoch === job.epoch) await this.#audit(job);
    }
    await this.#reopenStopped();
  }

  /** For before running jobs are all interrupted: their wakes would undo a termination that no worker saw. */
  async applyEndings(): Promise<void> {
    for (const job of await jobsWithWork(this.#ledger.db)) {
      if (job.seenEpoch === job.epoch) await this.#audit(job);
    }
  }

  /** Another build's history may not replay, and holds nothing that the ledger lacks, so its workflow starts afresh. */
  async replaceOtherBuilds(): Promise<void> {
    for (const { workflowId, memo } of await this.#listOpen()) {
      if (memo?.build === this.#build) continue;
      const job = await jobOfWorkflow(this.#ledger.db, workflowId);
      if (job !== undefined) await this.#wake(job, 'TERMINATE_EXISTING');
    }
  }

  /** Temporal offers a workflow's next task to its last worker first, and would wait a second for a dead one. */
  async resetStickyQueues(): Promise<void> {
    const { workflowService, options } = this.#temporal;
    const resets = (await jobsWithWork(this.#ledger.db)).map(({ workflowId }) =>
      this.#promptly(() =>
        workflowService.resetStickyTaskQueue({ namespace: options.namespace, execution: { workflowId } }),
      ),
    );
    // A failure costs only that second.
    await Promise.allSettled(resets);
  }

  /** Passes a client's notice on. If that fails, a later sweep does. */
  relay(jobId: string): void {
    getJob(this.#ledger.db, jobId)
      .then((job) => (this.#admission.offer(job) ? undefined : this.#wake(job)))
      .catch(() => {});
  }

  /**
   * On a slow machine a workflow's replay can outlast its task's timeout, and each try lengthens the history.
   * A workflow remembers nothing that matters, so one that takes no notice is replaced by a new one.
   */
  async #wakeOrReplace(job: Job): Promise<void> {
    const ignored = this.#ignoredWakes.get(lastRead(job)) ?? 0;
    const isStuck = ignored >= MOST_IGNORED_WAKES;
    await this.#wake(job, isStuck ? 'TERMINATE_EXISTING' : 'USE_EXISTING');
    this.#ignoredWakes.set(lastRead(job), isStuck ? 0 : ignored + 1);
  }

  /** Leases that are silent at two sweeps in a row belong to a dead worker. At one, Postgres may only have been slow. */
  async #interruptSilent(jobs: Job[]): Promise<void> {
    const { db } = this.#ledger;
    const before = this.#silent;
    this.#silent = new Set(
      await jobsWithSilentLeases(
        db,
        jobs.map(({ id }) => id),
      ),
    );
    for (const job of jobs.filter(({ id }) => before.has(id) && this.#silent.has(id)))
      if (await interruptJob(db, job.id, {}, inEpoch(job.epoch))) await this.#wake(job);
  }

  /** Machines get renamed. A job whose folder is here, and whose host has no worker, is this host's. */
  async #adopt(job: Job): Promise<void> {
    const marker = await readFile(join(job.out, MARKER_FILE), 'utf8').catch(() => '');
    if (parseMarker(marker) !== job.id || (await anyWorkerOn(this.#ledger.db, job.host))) return;
    await interruptJob(this.#ledger.db, job.id, { host: this.#host }, inEpoch(job.epoch));
  }

  /** A person who ends a workflow means the job to stop. One that is lost is started again. */
  async #audit(job: Job): Promise<void> {
    const state = await this.#stateOf(job);
    if (state === 'OPEN') return;
    const { db } = this.#ledger;
    const reason = {
      code: 'workflow-ended',
      message: "The job's workflow was terminated in Temporal.",
      remedy: 'Resume the job; it goes on from the ledger.',
    };
    if (state === 'TERMINATED' && (await pauseJob(db, job.id, reason, inEpoch(job.epoch)))) return;
    // The workflow does this itself, unless the ledger was out of reach.
    if (state === 'CANCELLED' && (await cancelJob(db, job.id, inEpoch(job.epoch)))) return;
    await interruptJob(db, job.id, {}, and(inEpoch(job.epoch), hasWork));
  }

  /** Only an open workflow can be found under "needs attention" and sent a control. */
  async #reopenStopped(): Promise<void> {
    const jobs = await stoppedJobs(this.#ledger.db);
    if (jobs.length === 0) return;
    const listed = new Set((await this.#listOpen()).map(({ workflowId }) => workflowId));
    // The list can lag, so it only says whom to ask about.
    for (const job of jobs.filter(({ workflowId }) => !listed.has(workflowId))) {
      if ((await this.#stateOf(job)) !== 'OPEN') await this.#wake(job);
    }
  }

  #listOpen(): Promise<WorkflowExecutionInfo[]> {
    const query = `TaskQueue="${jobQueue(this.#ledger.id)}" AND ExecutionStatus="Running"`;
    return this.#promptly(async () => {
      const open: WorkflowExecutionInfo[] = [];
      for await (const workflow of this.#temporal.workflow.list({ query })) open.push(workflow);
      return open;
    });
  }

  #stateOf(job: Job): Promise<WorkflowExecutionStatusName | 'OPEN' | 'LOST'> {
    return this.#promptly(() => this.#temporal.workflow.getHandle(job.workflowId).describe()).then(
      ({ status: { name } }) => (name === 'RUNNING' || name === 'CONTINUED_AS_NEW' ? 'OPEN' : name),
      (error) => (error instanceof WorkflowNotFoundError ? 'LOST' : Promise.reject(error)),
    );
  }

  #promptly<T>(call: () => Promise<T>): Promise<T> {
    return this.#temporal.withDeadline(Date.now() + 5000, call);
  }

  async #wake(job: Job, workflowIdConflictPolicy?: WorkflowIdConflictPolicy): Promise<void> {
    await this.#promptly(() =>
      this.#temporal.workflow.signalWithStart(KINDS[job.kind].workflow, {
        ...wakeOrder(this.#ledger.id, job),
        ...introductionOf(job),
        memo: { build: this.#build },
        workflowIdConflictPolicy,
      }),
    );
  }
}

function lastRead({ id, seenEpoch }: Job): string {
  return `${id} ${seenEpoch}`;
}
