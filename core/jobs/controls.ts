/** What each of a person's controls may do, whether it comes from a command, a program or the Temporal UI. */

import type { HeldCall, Rewrite } from '../../schema/agent/status.js';
import type { Options } from '../../schema/jobs/options.js';
import type { JobKind, Reason, RunState } from '../../schema/jobs/status.js';
import { usageError } from '../errors.js';
import { requireKind } from './kinds.js';
import { isGoing } from './state.js';

export type ControlOrder =
  | { name: 'pause' | 'cancel' | 'repair' | 'accept' }
  /** `isSubmission`: the job has been submitted again, which ends any retry of a part of it. */
  | { name: 'resume' | 'retry'; limits?: Options; isSubmission?: boolean }
  | { name: 'revert'; turn: number }
  /** `call` is the one that the person has seen. Any other is left waiting. */
  | { name: 'approve' | 'deny'; call?: string; reason?: string };

interface StoredState {
  runState: RunState;
  reason: Reason | null;
  halted: boolean;
  rebuild: 'repair' | 'restore' | null;
  afterRetry: 'paused' | 'cancelled' | null;
}

export interface ControlFacts {
  job: StoredState & { id: string; kind: JobKind; out: string };
  /** Null for an agent. `isFolderLost`: the job has ended, and its output folder has since been deleted. */
  records: { areDone: boolean; isFolderLost: boolean } | null;
  /** `newerJob`: one that has taken the workspace over. */
  agent: {
    turns: number;
    hasBegun: boolean;
    isRewriting: boolean;
    newerJob: string | null;
    held: HeldCall | null;
  } | null;
}

export interface ControlPlan {
  /** Starts a new epoch with this change. */
  change?: Partial<StoredState>;
  /** Queues the failed records. */
  retries?: boolean;
  rewrite?: Rewrite;
  /** For the held call. A denial has the result that the agent is shown. */
  decision?: { approved: true } | { approved: false; result: string };
  /** Why there is nothing to do. */
  needless?: string;
}

export const NOTHING_TO_RETRY = 'No record has failed, so there is nothing to retry.';

/** If a discrepancy is still there, the checkpoint halts the job again. */
const GO_ON = { runState: 'running', reason: null, halted: false } as const;
/** The records were most likely not at fault in these pauses, so resuming sends them again. */
const PAUSED_OVER_FAILURES = ['early-failures', 'repeated-failures', 'endpoint-rejects', 'discovery-failed'];

/** Throws a usage error if the control is refused. */
export function planControl(facts: ControlFacts, order: ControlOrder): ControlPlan {
  const { job, records, agent } = facts;
  requireKind(job, ({ controls }) => controls.includes(order.name));
  const restore = records?.isFolderLost ? ({ rebuild: 'restore' } as const) : {};
  switch (order.name) {
    case 'pause':
      return isGoing({ ...job, halted: false })
        ? { change: { runState: 'paused', reason: null } }
        : { needless: `The job is ${job.runState}, so there is nothing to pause.` };
    case 'cancel':
      return job.runState === 'complete' ? {} : { change: { runState: 'cancelled', reason: null } };
    case 'resume':
      // A finished agent has nothing to write again, and its workspace is its owner's to change.
      if (agent !== null && job.runState === 'complete') return { change: { halted: false } };
      requireOwnWorkspace(facts);
      if (!job.halted && awaitsDecision(facts) && !order.isSubmission)
        return { needless: 'A call is waiting for a decision. Send approve or deny.' };
      return {
        change: { ...GO_ON, ...restore, ...(order.isSubmission && { afterRetry: null }) },
        retries: records !== null && PAUSED_OVER_FAILURES.includes(job.reason?.code ?? ''),
      };
    case 'retry': {
      // A job that a person has stopped stops again once its failed records are done.
      const stopped =
        job.runState === 'paused' || job.runState === 'cancelled' ? job.runState : job.afterRetry;
      return {
        change: { ...GO_ON, ...restore, afterRetry: records?.areDone ? null : stopped },
        retries: true,
      };
    }
    case 'repair':
      if (agent !== null) return planRewrite(facts, { kind: 'restore' });
      // A complete job has nothing left to buy, and is called complete again only after a checkpoint.
      return {
        change: {
          rebuild: 'repair',
          halted: false,
          ...(job.runState === 'complete' && { runState: 'running' }),
        },
      };
    case 'accept':
      return planRewrite(facts, { kind: 'accept' });
    case 'revert':
      return planRewrite(facts, { kind: 'revert', turn: order.turn });
    case 'approve':
    case 'deny':
      return planDecision(facts, order);
  }
}

function awaitsDecision({ job, agent }: ControlFacts): boolean {
  const isAsking =
    job.runState === 'paused' && ['approval', 'unknown-outcome'].includes(job.reason?.code ?? '');
  return isAsking && Boolean(agent?.held);
}

function planDecision(
  facts: ControlFacts,
  { name, call, reason }: Extract<ControlOrder, { name: 'approve' | 'deny' }>,
): ControlPlan {
  const held = facts.agent?.held;
  if (!held || (call ?? held.id) !== held.id) {
    const waiting = held
      ? `The call that is waiting is ${held.id}, to ${held.tool}.`
      : 'No call is waiting for a decision.';
    throw usageError('no-held-call', waiting, '`stint status <job>` shows what the job needs.');
  }
  const denial =
    held.kind === 'unknown'
      ? 'This call was interrupted, and may have taken effect. A person has said not to make it again.'
      : 'A person denied this call, so it was not made. Do not try it another way.';
  return {
    decision:
      name === 'approve'
        ? { approved: true }
        : { approved: false, result: reason ? `${denial} They said: ${reason}` : denial },
    change: awaitsDecision(facts) ? { runState: 'running', reason: null } : undefined,
  };
}

/** A reverted job is left paused, unless it was cancelled. */
function planRewrite(facts: ControlFacts, rewrite: Rewrite): ControlPlan {
  const { id, runState } = facts.job;
  requireOwnWorkspace(facts);
  if (rewrite.kind === 'restore' && (runState === 'complete' || runState === 'cancelled')) {
    throw usageError(
      'job-ended',
      `Job ${id} is ${runState}, so later changes to its workspace are yours, and were left alone.`,
      `Nothing needs repair. To revert the job all the same, first run \`stint repair ${id} --accept\`.`,
    );
  }
  if (facts.agent !== null) requireTurn(facts.agent, rewrite.kind === 'revert' ? rewrite.turn : 0);
  if (facts.agent?.isRewriting)
    throw usageError('rewriting', 'The workspace is still being rewritten.', 'Try again when that is done.');
  const pauses = rewrite.kind === 'revert' && runState !== 'cancelled';
  return { rewrite, change: { halted: false, ...(pauses && { runState: 'paused', reason: null }) } };
}

export function requireTurn({ turns, hasBegun }: { turns: number; hasBegun: boolean }, turn: number): void {
  if (!hasBegun) throw usageError('not-begun', 'The job has not begun.', '`stint status <job>` says why.');
  if (turn > turns)
    throw usageError(
      'no-such-turn',
      `The job has had only ${turns} turns.`,
      '`stint changes <job> --log` lists them.',
    );
}

/** Only a workspace's newest job may write in it. */
function requireOwnWorkspace({ job, agent }: ControlFacts): void {
  if (!agent?.newerJob) return;
  throw usageError(
    'workspace-taken',
    `${job.out} now belongs to the newer job ${agent.newerJob}, so nothing was changed.`,
    `\`stint changes ${job.id}\` still gives this job's work as a patch.`,
  );
}
