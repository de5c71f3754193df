import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { isWithin } from '../../core/environment/paths.js';
import { type Job, listJobs } from '../../db/jobs/jobs.js';
import { exportPath, writeWhole } from '../export/file.js';
import { canonical } from '../jobs/folders.js';
import type { Session } from '../session.js';
import { reportPage } from './index.js';

interface WrittenReport {
  file: string;
  warnings: string[];
}

/**
 * By default the page goes in the working folder. A new file in the workspace of an agent that may go on is a
 * discrepancy, so from there it goes in a temporary folder instead.
 */
export async function writeReport(session: Session, jobId: string, file?: string): Promise<WrittenReport> {
  const jobs = (await listJobs(session.ledger.db)).filter(({ host }) => host === session.settings.host);
  const watcherOf = (path: string): Job | undefined =>
    jobs.find(
      ({ kind, runState, out }) =>
        kind === 'agent' &&
        runState !== 'complete' &&
        runState !== 'cancelled' &&
        isWithin(out, canonical(path)),
    );
  const name = `stint-report-${jobId}.html`;
  const page = await reportPage(session, jobId);
  const chosen = file ?? (watcherOf(name) ? join(await mkdtemp(join(tmpdir(), 'stint-')), name) : name);
  const path = exportPath(
    chosen,
    jobs.filter(({ kind }) => kind !== 'agent').map(({ out }) => out),
  );
  await writeWhole(path, Readable.from([page]));
  const watcher = watcherOf(path);
  const warning = `The report is in the workspace of job ${watcher?.id}, which halts at a file that it did not write, unless the file is ignored. Move it out.`;
  return { file: path, warnings: watcher ? [warning] : [] };
}
