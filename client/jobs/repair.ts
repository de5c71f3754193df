import { hasWorkspace, KINDS } from '../../core/jobs/kinds.js';
import type { Rewrite } from '../../schema/agent/status.js';
import { rewrite } from '../agent/workspace.js';
import { readEdits } from '../batch/corrections.js';
import type { Session } from '../session.js';
import { repair, verify } from './control.js';
import { status } from './watch.js';

type Repair =
  | { kind: 'needless' }
  | { kind: 'workspace'; asked: Rewrite }
  | { kind: 'files'; corrected: number; setAside: boolean };

/** Asks for a repair of either kind of job, if its disk needs one. `accept` keeps what a person changed. */
export async function startRepair(session: Session, jobId: string, accept: boolean): Promise<Repair> {
  const { state, kind } = await status(session, jobId);
  if (state !== 'halted' && (await verify(session, jobId)).ok) return { kind: 'needless' };
  if (hasWorkspace(KINDS[kind])) {
    const asked: Rewrite = { kind: accept ? 'accept' : 'restore' };
    await rewrite(session, jobId, asked);
    return { kind: 'workspace', asked };
  }
  const edits = accept ? await readEdits(session, jobId) : [];
  const { setAside } = await repair(session, jobId, edits);
  return { kind: 'files', corrected: edits.flatMap((edit) => edit.indexes).length, setAside };
}
