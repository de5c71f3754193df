/** Shows and reverts an agent's changes. Workers on the workspace's host do the reading and writing. */

import { requireTurn } from '../../core/jobs/controls.js';
import { hasWorkspace, requireKind } from '../../core/jobs/kinds.js';
import { diskQueue } from '../../core/temporal/queues.js';
import { getAgent } from '../../db/agent/agents.js';
import { writingTurns } from '../../db/agent/snapshots.js';
import { takeOutput } from '../../db/agent/tool-calls.js';
import { getJob } from '../../db/jobs/jobs.js';
import type { AttributedChange, Rewrite } from '../../schema/agent/status.js';
import { sendControl } from '../jobs/control.js';
import type { Session } from '../session.js';

interface Changes {
  from: number;
  to: number;
  /** `accepted`: a person changed the file too. The patch leaves out a file that only a person changed. */
  files: (AttributedChange & { accepted: boolean })[];
  /** The turns between that changed a file, with their calls. */
  turns: { turn: number; calls: string[] }[];
  patch: string;
}

/** From the end of one turn to the end of another: by default, from before the first until now. */
export async function changes(
  session: Session,
  jobId: string,
  range: { from?: number; to?: number },
): Promise<Changes> {
  const { db, id } = session.ledger;
  const { host } = requireKind(await getJob(db, jobId), hasWorkspace);
  const agent = await getAgent(db, jobId);
  const { from = 0, to = agent.turns } = range;
  requireTurn({ turns: agent.turns, hasBegun: agent.snapshot !== '' }, Math.max(from, to));
  // The turn after the last includes anything that a person has since accepted or reverted.
  const until = range.to ?? to + 1;
  const handle = await session.execute<string>('compareTurns', 'inspect', [
    jobId,
    diskQueue(id, host),
    from,
    until,
  ]);
  const found: { files: AttributedChange[]; patch: string } = JSON.parse(
    (await takeOutput(db, jobId, handle)) ?? '',
  );

  const files = found.files.map((file) => ({ ...file, accepted: file.by !== 'agent' }));
  return { from, to, files, turns: await writingTurns(db, jobId, from, to), patch: found.patch };
}

/** Requests a rewrite of the workspace. `rewritten` says when it is done. */
export async function rewrite(session: Session, jobId: string, asked: Rewrite): Promise<void> {
  const name = asked.kind === 'restore' ? 'repair' : 'accept';
  await sendControl(
    session,
    jobId,
    asked.kind === 'revert' ? { name: 'revert', turn: asked.turn } : { name },
  );
}

/** Null until it is done. `undone` is a patch of whatever was overwritten. */
export async function rewritten(session: Session, jobId: string): Promise<{ undone: string | null } | null> {
  const { rewrite, undone } = await getAgent(session.ledger.db, jobId);
  return rewrite === null ? { undone } : null;
}
