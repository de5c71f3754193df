import { hasRecords } from '../../core/jobs/kinds.js';
import { inSnapshot, revisionsOf } from '../../db/batch/export.js';
import { countsOf, getRevision, type Revision } from '../../db/batch/passes.js';
import { comparePasses } from '../../db/batch/records.js';
import type { RevisionSummary } from '../../schema/batch/summaries.js';
import { requireKindOf } from '../jobs/find.js';
import type { Session } from '../session.js';

/** Oldest first. */
export async function listRevisions(session: Session, jobId: string): Promise<RevisionSummary[]> {
  await requireKindOf(session, jobId, hasRecords);
  return inSnapshot(session.ledger, async (tx) => {
    const summaries: RevisionSummary[] = [];
    let before: Revision | undefined;
    for (const { id } of await revisionsOf(tx, jobId)) {
      const revision = await getRevision(tx, id);
      summaries.push({
        number: revision.number,
        createdAt: revision.createdAt.toISOString(),
        model: revision.records.brief.model,
        ...countsOf(revision.records),
        changes: before ? await comparePasses(tx, before.records, revision.records) : null,
      });
      before = revision;
    }
    return summaries;
  });
}
