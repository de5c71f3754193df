import { searchedPasses } from '../../../db/search/indexing.js';
import type { Session } from '../../session.js';

export interface SearchedJob {
  id: string;
  folder: string | null;
  records: number;
  done: number;
  /** Those that have begun. Empty for a job that lists none. */
  steps: string[];
}

/** The jobs that a search covers, of those given or of all. The one that was last revised comes first. */
export async function searchedJobs(session: Session, jobIds: string[] | undefined): Promise<SearchedJob[]> {
  const passes = await searchedPasses(session.ledger.db, jobIds);
  return passes
    .filter(({ kind }) => kind === 'records')
    .map(({ jobId, folder, total, done }) => ({
      ...{ id: jobId, folder, records: total, done },
      steps: passes.flatMap((pass) => (pass.jobId === jobId && pass.name !== null ? [pass.name] : [])),
    }))
    .reverse();
}
