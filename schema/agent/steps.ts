/** What passes between an agent's workflow and its activities: ids and counts only. */
import type { Route } from '../custom.js';
import type { Turn, Verdict } from '../steps.js';

export type WorkspaceTask =
  'checkWorkspace' | 'rewriteWorkspace' | 'settleWorkspace' | 'openStint' | 'useTool';

export type AgentStep =
  | { kind: 'call'; epoch: number; turn: number }
  | ({ kind: 'workspace'; epoch: number; turn: number; diskQueue: string; task: WorkspaceTask } & Route)
  /** Until the ledger changes, or for `seconds`. */
  | { kind: 'wait'; seconds: number | null }
  /** Only `nextAgentStep` can tell. */
  | { kind: 'ask'; verdict?: Verdict }
  | { kind: 'end' };

/** Any worker can run these. Each activity returns the step after it, so that a turn takes only two. */
export interface AgentActivities {
  nextAgentStep(jobId: string, interrupted: boolean): Promise<AgentStep>;
  callModel(turn: Turn): Promise<AgentStep>;
}

/** These run on the host of the workspace. */
export interface WorkspaceActivities extends Record<WorkspaceTask, (turn: Turn) => Promise<AgentStep>> {
  /** A checkpoint that can run beside the job. Returns the id of its report. */
  verifyWorkspace(jobId: string): Promise<number>;
  /** Stores the difference between the snapshots of two turns in the ledger. Returns its handle. */
  compareTurns(jobId: string, from: number, to: number): Promise<string>;
  /** For a job that is being deleted. */
  removeSnapshots(jobId: string): Promise<void>;
}
