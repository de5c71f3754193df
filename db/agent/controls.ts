/** What a person's controls do to an agent job, whichever way they arrive. The caller has locked the job. */

import { usageError } from '../../core/errors.js';
import type { HeldCall, Rewrite } from '../../schema/agent/status.js';
import { interruptJob, type Job, jobAt } from '../jobs/jobs.js';
import type { Db } from '../postgres/connection.js';
import { type Agent, getAgent, updateAgent } from './agents.js';
import { heldCall } from './status.js';
import { putToolCall, unfinishedToolCall } from './tool-calls.js';

/** Lets the job go on if it was parked for one of these reasons, and says whether it was. */
export async function resumeIfPausedFor(tx: Db, job: Job, reasons: string[]): Promise<boolean> {
  const isSettled = job.runState === 'paused' && reasons.includes(job.reason?.code ?? '');
  return isSettled && interruptJob(tx, job.id, { runState: 'running', reason: null });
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
  const [held, toolCall] = [await heldCall(tx, jobId), await unfinishedToolCall(tx, jobId)];
  if (held === null || toolCall === undefined || (decision.call ?? held.id) !== held.id) {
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
  await putToolCall(
    tx,
    decision.approved
      ? { ...toolCall, state: 'approved', approvedAt: new Date() }
      : { ...toolCall, state: 'done', failed: true, result: words.filter(Boolean).join(' ') },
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
  const { id: jobId, runState } = job;
  await requireNewest(tx, job);
  if (asked.kind === 'restore' && (runState === 'complete' || runState === 'cancelled')) {
    throw usageError(
      'job-ended',
      `Job ${jobId} is ${runState}, so later changes to its workspace are yours, and were left alone.`,
      `Nothing needs repair. To revert the job all the same, first run \`stint repair ${jobId} --accept\`.`,
    );
  }
  const agent = await getAgent(tx, jobId);
  requireTurn(agent, asked.kind === 'revert' ? asked.turn : 0);
  if (agent.rewrite !== null)
    throw usageError('rewriting', 'The workspace is still being rewritten.', 'Try again when that is done.');
  await updateAgent(tx, jobId, { rewrite: asked, undone: null });
  const pauses = asked.kind === 'revert' && runState !== 'cancelled';
  await interruptJob(tx, jobId, { halted: false, ...(pauses && { runState: 'paused', reason: null }) });
}
