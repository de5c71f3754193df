/** What passes between workflows and activities, and so through Temporal: ids and counts only. */
import type { Route } from './custom.js';

/** Every activity belongs to an epoch of its job, and does nothing once that epoch is over. */
export interface Turn {
  jobId: string;
  epoch: number;
}

export interface StintOrder extends Turn {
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
}

export interface Tending extends Route {
  kind: 'shipments';
  epoch: number;
  /** The pass to ship records of, and where to publish. Null for a job that only collects. */
  passId: number | null;
  diskQueue: string | null;
}

export type TendingOrder = Turn & Pick<Tending, 'passId'>;

/** Whether the ledger changed, and how long to wait before asking the provider again. */
export interface Tended {
  moved: boolean;
  seconds: number;
}

export type Step =
  | Round
  | Tending
  | { kind: 'folder'; epoch: number; diskQueue: string; task: FolderTask }
  /** Until the ledger changes, or for `seconds`. */
  | { kind: 'wait'; seconds: number | null }
  | { kind: 'end' };

/** Any worker can run these. */
export interface LedgerActivities {
  /** `interrupted`: the last step was cut short, or this run of the workflow cannot know. */
  nextStep(jobId: string, interrupted: boolean): Promise<Step>;
  stint(order: StintOrder): Promise<StintOutcome>;
  tendShipments(order: TendingOrder): Promise<Tended>;
}

/** These run on the host of the output folder. */
export interface DiskActivities extends Record<FolderTask, (turn: Turn) => Promise<Verdict | undefined>> {
  /** Publishes for some seconds, or until no stint is running. */
  publish(turn: Turn): Promise<void>;
  checkIncrement(turn: Turn): Promise<void>;
  /** A full checkpoint that can run beside the job. Returns the id of its report. */
  verify(jobId: string): Promise<number>;
}
