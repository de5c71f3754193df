import type { Reason } from './status.js';

/** A schedule as Temporal last had it. A namespace gets a new id when its history starts afresh. */
export interface Timer {
  namespaceId: string;
  paused: boolean;
}

export interface ScheduleStatus {
  job: string;
  out: string;
  host: string;
  inputs: string[];
  /** The folder that relative inputs are in. */
  cwd: string;
  cron: string;
  timeZone: string;
  /** `waiting`: its host has no worker. `paused`: in Temporal. `missing`: Temporal does not have it. */
  state: 'active' | 'running' | 'waiting' | 'paused' | 'missing';
  nextRun: string | null;
  lastRun: { endedAt: string; failure: Reason | null } | null;
}

/** How a step of a scheduled run ended. The ledger has a failure's message, which may quote the input. */
export type RunStep =
  { kind: 'ok'; diskQueue: string } | { kind: 'failed'; code: string } | { kind: 'removed' };

export interface ScheduleActivities {
  /** Waits until the job is at rest. Fails if a person must act on it. */
  awaitTurn(jobId: string): Promise<RunStep>;
  /** The same after the input has been read, recording how the run ended. */
  awaitOutcome(jobId: string): Promise<RunStep>;
}

export interface ScheduleHostActivities {
  rereadInput(jobId: string): Promise<RunStep>;
}
