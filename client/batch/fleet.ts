/** What a batch with an agent step needs beyond its steps. */

import { usageError } from '../../core/errors.js';
import type { Db } from '../../db/postgres/query.js';
import type { Step } from '../../schema/batch/steps.js';
import type { Options } from '../../schema/jobs/options.js';
import { repositoryOf } from '../agent/repository.js';
import { canonical } from '../jobs/folders.js';
import { defaultWindowOf } from '../probe/result.js';

export interface FleetTerms {
  options: Pick<Options, 'workspace' | 'repository' | 'agentWindows' | 'path'>;
  warnings: string[];
}

/** New agents start from the commit that is checked out now, whatever is checked out when their turn comes. */
export async function fleetTerms(
  db: Db,
  order: { options: Options },
  options: Options,
  steps: Step[],
): Promise<FleetTerms> {
  const fleets = steps.filter(({ name, brief }) => name !== null && brief.agent !== undefined);
  if (fleets.length === 0) {
    if (order.options.workspace === undefined || options.steps?.some(({ agent }) => agent))
      return { options: {}, warnings: [] };
    throw usageError(
      'bad-options',
      '--workspace is for a job with an agent step, and this has none.',
      'Leave it out, or see `agent` in docs/steps.md.',
    );
  }
  const workspace = canonical(options.workspace ?? '.');
  const { repository, warnings } = await repositoryOf(workspace);
  const agentWindows: Record<string, number> = {};
  for (const { name, brief } of fleets) agentWindows[name ?? ''] = await defaultWindowOf(db, brief);
  return { options: { workspace, repository, agentWindows, path: process.env.PATH }, warnings };
}
