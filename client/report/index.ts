import { inSnapshot } from '../../db/batch/export.js';
import { readStatus } from '../../db/jobs/status.js';
import type { Db } from '../../db/postgres/query.js';
import type { JobKind, JobStatus } from '../../schema/jobs/status.js';
import type { Session } from '../session.js';
import { agentReport } from './agent.js';
import { batchReport } from './batch.js';
import type { Content } from './html.js';
import { page } from './page.js';
import { probeReport } from './probe.js';

const REPORTS: Record<JobKind, (db: Db, status: JobStatus, step?: string) => Promise<Content>> = {
  batch: batchReport,
  sample: batchReport,
  probe: probeReport,
  agent: agentReport,
};

/** One self-contained HTML page about the job, as it was at one moment. */
export function reportPage(session: Session, jobId: string, step?: string): Promise<string> {
  return inSnapshot(session.ledger, async (db) => {
    const status = await readStatus(db, jobId);
    return page(status, await REPORTS[status.kind](db, status, step));
  });
}
