/** Which of a workspace's changes are the agent's, and which a person made and had accepted. */

import { acceptsBetween, snapshotAt } from '../../db/agent/snapshots.js';
import type { Db } from '../../db/postgres/query.js';
import type { AttributedChange } from '../../schema/agent/status.js';
import type { WorkspaceContext } from './context.js';
import { type Folders, listChanges, patchForModel } from './workspace/index.js';

/** From the end of one turn to the end of another. */
export async function attributedChanges(
  db: Db,
  jobId: string,
  folders: Folders,
  range: { from: number; to: number },
): Promise<{ before: string; after: string; changes: AttributedChange[]; personsOnly: string[] }> {
  const [before, after] = await Promise.all([
    snapshotAt(db, jobId, range.from),
    snapshotAt(db, jobId, range.to),
  ]);
  const [byAgent, byPerson] = [new Set<string>(), new Set<string>()];
  const accepts = await acceptsBetween(db, jobId, range);
  let start = before;
  for (const { previous, snapshot, accepted } of accepts) {
    for (const { path } of await listChanges(folders, start, previous)) byAgent.add(path);
    for (const { path } of accepted) byPerson.add(path);
    start = snapshot;
  }
  if (accepts.length > 0) for (const { path } of await listChanges(folders, start, after)) byAgent.add(path);

  const changes = (await listChanges(folders, before, after)).map(
    (change): AttributedChange => ({
      ...change,
      by: !byPerson.has(change.path) ? 'agent' : byAgent.has(change.path) ? 'both' : 'person',
    }),
  );
  return {
    before,
    after,
    changes,
    personsOnly: changes.flatMap(({ path, by }) => (by === 'person' ? [path] : [])),
  };
}

/** The agent's work so far, as it may be shown to the model. */
export async function workSoFar({
  db,
  job,
  agent,
  workspace,
}: WorkspaceContext): Promise<{ changes: AttributedChange[]; patch: string }> {
  const { before, after, changes, personsOnly } = await attributedChanges(db, job.id, workspace, {
    from: 0,
    to: agent.turns + 1,
  });
  return { changes, patch: await patchForModel(workspace, before, after, personsOnly) };
}
