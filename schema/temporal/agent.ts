/** What passes between an agent's workflow and its activities: ids and counts only. */
import type { Route } from '../jobs/custom.js';
import type { JobEpoch, Verdict } from './batch.js';

export type WorkspaceTask =
  'checkWorkspace' | 'rewriteWorkspace' | 'settleWorkspace' | 'openStint' | 'useTool';

export type AgentAction =
  | { kind: 'call'; epoch: number; turn: number }
  | ({ kind: 'workspace'; epoch: number; turn: number; diskQueue: string; task: WorkspaceTask } & Route)
  /** Until the ledger changes, or for `seconds`. */
  | { kind: 'wait'; seconds: number | null }
  /** Only `nextAgentAction` can tell. */
  | { kind: 'ask'; verdict?: Verdict }
  | { kind: 'end' };

/** Any worker can run these. Each activity returns the step after it, so that a turn takes only two. */
export interface AgentActivities {
  nextAgentAction(jobId: string, interrupted: boolean): Promise<AgentAction>;
  callModel(turn: JobEpoch): Promise<AgentAction>;
}

/** These run on the host of the workspace. */
export interface WorkspaceActivities extends Record<WorkspaceTask, (turn: JobEpoch) => Promise<AgentAction>> {
  /** A checkpoint that can run beside the job. Returns the id of its report. */
  verifyWorkspace(jobId: string): Promise<number>;
  /** Stores the difference between the snapshots of two turns in the ledger. Returns its handle. */
  compareTurns(jobId: string, from: number, to: number): Promise<string>;
  /** For a job that is being deleted. */
  removeSnapshots(jobId: string): Promise<void>;
}
