/** What a person's controls do to an agent job, whichever way they arrive. The caller has locked the job. */
import type { HeldCall, Rewrite } from '../../schema/agent/status.js';
import { usageError } from '../../schema/errors.js';
import type { Db } from '../connection.js';
import { interruptJob, type Job, jobAt } from '../jobs.js';
import { putAction, unfinishedAction } from './actions.js';
import { type Agent, getAgent, updateAgent } from './agents.js';
import { heldCall } from './status.js';

/** Lets the job go on if it was parked for one of these reasons, and says whether it was. */
export async function unpark(tx: Db, job: Job, reasons: string[]): Promise<boolean> {
  const isSettled = job.course === 'paused' && reasons.includes(job.reason?.code ?? '');
  return isSettled && interruptJob(tx, job.id, { course: 'running', reason: null });
}

/** The reasons for parking that a decision settles. */
export const DECIDED = ['approval', 'unknown-outcome'];

export interface Decision {
  approved: boolean;
  /** The call that the person has seen. Any other is left waiting. */
  call?: string;
  reason?: string;
}

export async function decideCall(tx: Db, jobId: string, decision: Decision): Promise<HeldCall> {
  const [held, action] = [await heldCall(tx, jobId), await unfinishedAction(tx, jobId)];
  if (held === null || action === undefined || (decision.call ?? held.id) !== held.id) {
    const waiting =
      held === null ? 'No call is waiting for a decision.' : `The call that is waiting is ${held.id}.`;
    throw usageError('no-held-call', waiting, '`stint status <job>` shows what the job needs.');
  }
  const words = [
    held.kind === 'unknown'
      ? 'This call was interrupted, and may have taken effect. A person has said not to make it again.'
      : 'A person denied this call, so it was not made. Do not try it another way.',
    decision.reason && `They said: ${decision.reason}`,
  ];
  await putAction(
    tx,
    decision.approved
      ? { ...action, state: 'approved', approvedAt: new Date() }
      : { ...action, state: 'done', failed: true, result: words.filter(Boolean).join(' ') },
  );
  return held;
}

export function requireTurn({ turns, snapshot }: Agent, turn: number): void {
  if (snapshot === '')
    throw usageError('not-begun', 'The job has not begun.', '`stint status <job>` says why.');
  if (turn > turns)
    throw usageError(
      'no-such-turn',
      `The job has had only ${turns} turns.`,
      '`stint changes <job> --log` lists them.',
    );
}

/** Only a workspace's newest job may write in it. */
export async function requireNewest(tx: Db, { id, host, out }: Job): Promise<void> {
  const owner = await jobAt(tx, host, out);
  if (owner === undefined || owner.id === id) return;
  throw usageError(
    'workspace-taken',
    `${out} now belongs to the newer job ${owner.id}, so nothing was changed.`,
    `\`stint changes ${id}\` still gives this job's work as a patch.`,
  );
}

/** A reverted job is left paused, unless it was cancelled. */
export async function askForRewrite(tx: Db, job: Job, asked: Rewrite): Promise<void> {
  const { id: jobId, course } = job;
  await requireNewest(tx, job);
  if (asked.kind === 'restore' && (course === 'complete' || course === 'cancelled')) {
    throw usageError(
      'job-ended',
      `Job ${jobId} is ${course}, so later changes to its workspace are yours, and were left alone.`,
      `Nothing needs repair. To revert the job all the same, first run \`stint repair ${jobId} --accept\`.`,
    );
  }
  const agent = await getAgent(tx, jobId);
  requireTurn(agent, asked.kind === 'revert' ? asked.turn : 0);
  if (agent.rewrite !== null)
    throw usageError('rewriting', 'The workspace is still being rewritten.', 'Try again when that is done.');
  await updateAgent(tx, jobId, { rewrite: asked, undone: null });
  const pauses = asked.kind === 'revert' && course !== 'cancelled';
  await interruptJob(tx, jobId, { halted: false, ...(pauses && { course: 'paused', reason: null }) });
}
