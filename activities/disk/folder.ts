import { mkdir, readdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { usageError } from '../../core/errors.js';
import { MARKER_FILE, markerText, PRIVATE_FOLDER, parseMarker } from '../../core/jobs/folder-marker.js';
import { KINDS } from '../../core/jobs/kinds.js';
import type { Job } from '../../db/jobs/jobs.js';
import { holdsLease, releaseLease, takeLease } from '../../db/jobs/leases.js';
import type { Db, Ledger } from '../../db/postgres/query.js';
import type { JobEpoch } from '../../schema/temporal/batch.js';
import type { Services } from '../services.js';
import { sync, unlessMissing, withFile } from './io.js';

/** Thrown when another worker has taken over the folder's lease. */
class LeaseLost extends Error {}

/**
 * A job's output folder, held under a lease.
 *
 * A lease cannot stop a system call from a worker that froze and woke, so the file system has to. Every rename goes
 * through a scratch folder named after the lease, created before the lease is checked. The next lease holder removes
 * older scratch folders before it writes, which makes the old worker's renames fail.
 */
export class Folder {
  readonly job: Job;
  readonly ledger: Ledger;
  readonly #leaseId: number;
  #fenced = false;

  constructor(ledger: Ledger, job: Job, leaseId: number) {
    this.ledger = ledger;
    this.job = job;
    this.#leaseId = leaseId;
  }

  path(relative: string): string {
    return join(this.job.out, relative);
  }

  scratch(name = ''): string {
    return join(this.job.out, PRIVATE_FOLDER, `lease-${this.#leaseId}`, name);
  }

  /** Call after opening a file and before writing to it. */
  async checkLease(db: Db = this.ledger.db): Promise<void> {
    if (!(await holdsLease(db, this.#leaseId))) throw new LeaseLost();
  }

  /** A transaction that commits only under the lease. */
  async commit<T>(work: (tx: Db) => Promise<T>): Promise<T> {
    return this.ledger.transaction(async (tx) => {
      await this.checkLease(tx);
      return work(tx);
    });
  }

  /** Blocks earlier writers and marks the folder as the job's. False if the folder is not there. */
  async fence(): Promise<boolean> {
    if (this.#fenced) return true;
    if ((await unlessMissing(readdir(this.job.out))) === null) return false;
    const owner = parseMarker((await unlessMissing(readFile(this.path(MARKER_FILE), 'utf8'))) ?? '');
    if (owner !== null && owner !== this.job.id) {
      throw usageError(
        'folder-taken',
        `${this.job.out} now holds the output of job ${owner}.`,
        'Move it away, or resume this job by naming the folder that its own output has moved to.',
      );
    }

    await mkdir(this.scratch(), { recursive: true });
    await this.checkLease();
    for (const name of await readdir(this.path(PRIVATE_FOLDER))) {
      if (Number(/^lease-(\d+)$/.exec(name)?.[1]) < this.#leaseId) {
        await rm(this.path(join(PRIVATE_FOLDER, name)), { recursive: true, force: true, maxRetries: 5 });
      }
    }
    this.#fenced = true;
    if (owner === null) {
      await this.replace(MARKER_FILE, markerText(this.job.id));
      await sync(this.path(PRIVATE_FOLDER));
    }
    return true;
  }

  /** Replaces a small file whole. */
  async replace(relative: string, text: string): Promise<void> {
    await withFile(this.scratch('small'), 'w', async (file) => {
      await file.writeFile(text);
      await file.sync();
    });
    await rename(this.scratch('small'), this.path(relative));
  }
}

/** Does `work` as the folder's only writer, or nothing if the epoch is over. */
export async function withFolder(
  { ledger, worker }: Services,
  order: JobEpoch,
  work: (folder: Folder) => Promise<void>,
): Promise<void> {
  const terms = { kind: 'folder', needsCheckpoint: false, takesOver: true } as const;
  const lease = await takeLease(ledger, { jobId: order.jobId, epoch: order.epoch, worker }, terms);
  if (lease === null) return;
  const folder = new Folder(ledger, lease.job, lease.id);
  try {
    // Anyone who can reach Temporal could pass an agent job's id, and its workspace must never be overwritten.
    if (KINDS[lease.job.kind].folder === 'output folder') await work(folder);
  } catch (error) {
    // A successor removing the scratch folder makes any step fail, which is expected.
    if (await holdsLease(ledger.db, lease.id)) throw error;
  } finally {
    await unlessMissing(rm(folder.scratch(), { recursive: true, force: true }));
    await releaseLease(ledger.db, lease.id);
  }
}
