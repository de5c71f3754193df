import { hasWorkspace, KINDS } from '../../core/jobs/kinds.js';
import { inSnapshot } from '../../db/batch/export.js';
import { getJob } from '../../db/jobs/jobs.js';
import { readStatus } from '../../db/jobs/status.js';
import type { Db } from '../../db/postgres/query.js';
import type { JobKind, JobStatus } from '../../schema/jobs/status.js';
import type { Session } from '../session.js';
import { agentReport } from './agent.js';
import { batchReport } from './batch.js';
import { diffSection } from './diff.js';
import type { Content } from './html.js';
import { page } from './page.js';
import type { ReportExtras } from './parts.js';
import { probeReport } from './probe.js';

const REPORTS: Record<JobKind, (db: Db, status: JobStatus, more: ReportExtras) => Promise<Content>> = {
  batch: batchReport,
  sample: batchReport,
  question: batchReport,
  probe: probeReport,
  agent: agentReport,
};

/** One self-contained HTML page about the job, as it was at one moment. */
export async function reportPage(session: Session, jobId: string, step?: string): Promise<string> {
  const { kind } = await getJob(session.ledger.db, jobId);
  const diff = hasWorkspace(KINDS[kind]) && (await diffSection(session, jobId));
  return inSnapshot(session.ledger, async (db) => {
    const status = await readStatus(db, jobId);
    return page(status, await REPORTS[status.kind](db, status, { step, diff }));
  });
}
