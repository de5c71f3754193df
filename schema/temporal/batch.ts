/** What passes between workflows and activities, and so through Temporal: ids and counts only. */
import type { Route } from '../jobs/custom.js';

/** Every activity belongs to an epoch of its job, and does nothing once that epoch is over. */
export interface JobEpoch {
  jobId: string;
  epoch: number;
}

export interface StintOrder extends JobEpoch {
  passId: number;
  first: number;
  last: number;
}

/** `declined`: this worker lacks the job's key, and another should be tried. */
export type StintOutcome = 'done' | 'stopped' | 'declined';

export type FolderTask = 'checkpoint' | 'rewrite' | 'finish' | 'settle';

/** Of the checkpoint that a step made, to label the timeline with. */
export type Verdict = 'ok' | 'failed';

export interface Round extends Route {
  kind: 'stints';
  epoch: number;
  /** Null when there is nothing to publish. */
  diskQueue: string | null;
  passId: number;
  ranges: { first: number; last: number }[];
  /** Each runs one stint after another, on this task queue or else on any worker. */
  lanes: (string | null)[];
}

export interface ShipmentPoll extends Route {
  kind: 'shipments';
  epoch: number;
  /** The pass to ship records of, and where to publish. Null for a job that only collects. */
  passId: number | null;
  diskQueue: string | null;
}

export type PollOrder = JobEpoch & Pick<ShipmentPoll, 'passId'>;

/** Whether the ledger changed, and how long to wait before asking the provider again. */
export interface PollResult {
  moved: boolean;
  seconds: number;
}

/** An agent step. Null `diskQueue`: there is nothing to publish. */
export interface FleetRound {
  kind: 'fleet';
  epoch: number;
  diskQueue: string | null;
}

/** The agents that need a workflow, and how many rows have been given their outcome. */
export interface FleetNews {
  started: { jobId: string; workflowId: string }[];
  finished: number;
}

export type BatchAction =
  | FleetRound
  | Round
  | ShipmentPoll
  /** `isFirst`: the job has no files yet. */
  | { kind: 'folder'; epoch: number; diskQueue: string; task: FolderTask; isFirst?: boolean }
  /** Until the ledger changes, or for `seconds`. */
  | { kind: 'wait'; seconds: number | null }
  | { kind: 'end' };

/** Any worker can run these. */
export interface LedgerActivities {
  /** `interrupted`: the last step was cut short, or this run of the workflow cannot know. */
  nextBatchAction(jobId: string, interrupted: boolean): Promise<BatchAction>;
  stint(order: StintOrder): Promise<StintOutcome>;
  pollShipments(order: PollOrder): Promise<PollResult>;
  tendFleet(order: JobEpoch): Promise<FleetNews>;
}

/** These run on the host of the output folder. */
export interface DiskActivities extends Record<FolderTask, (turn: JobEpoch) => Promise<Verdict | undefined>> {
  startBatch(turn: JobEpoch): Promise<BatchAction | null>;
  /** Publishes for some seconds, or until no stint is running. */
  publish(turn: JobEpoch): Promise<void>;
  checkIncrement(turn: JobEpoch): Promise<void>;
  /** A full checkpoint that can run beside the job. Returns the id of its report. */
  verify(jobId: string): Promise<number>;
}
