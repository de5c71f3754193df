import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { isWithin } from '../../core/environment/paths.js';
import { hasWorkspace, KINDS } from '../../core/jobs/kinds.js';
import { type Job, listJobs } from '../../db/jobs/jobs.js';
import { writeAtomically } from '../export/file.js';
import { outputPath } from '../export/index.js';
import { canonical } from '../jobs/folders.js';
import type { Session } from '../session.js';
import { reportPage } from './index.js';

interface WrittenReport {
  file: string;
  warnings: string[];
}

/**
 * By default the page goes in the working folder. If that is an unfinished agent job's workspace, a new file
 * would halt the job, so the page goes in a temporary folder instead.
 */
export async function writeReport(
  session: Session,
  jobId: string,
  { out: file, step }: { out?: string; step?: string },
): Promise<WrittenReport> {
  const jobs = (await listJobs(session.ledger.db)).filter(({ host }) => host === session.settings.host);
  const agentWorkingIn = (path: string): Job | undefined =>
    jobs.find(
      ({ kind, runState, out }) =>
        hasWorkspace(KINDS[kind]) &&
        runState !== 'complete' &&
        runState !== 'cancelled' &&
        isWithin(out, canonical(path)),
    );
  const name = `stint-report-${jobId}.html`;
  const page = await reportPage(session, jobId, step);
  const chosen = file ?? (agentWorkingIn(name) ? join(await mkdtemp(join(tmpdir(), 'stint-')), name) : name);
  const path = await outputPath(session, chosen);
  await writeAtomically(path, Readable.from([page]));
  const agent = agentWorkingIn(path);
  const warning = `The report is in the workspace of job ${agent?.id}, which halts at a file that it did not write, unless the file is ignored. Move it out.`;
  return { file: path, warnings: agent ? [warning] : [] };
}
