/** What the Temporal UI shows of a job, and what it can ask of one. Ids and counts only. */

/** A SQL visibility store has room for just three of type INT in a namespace. */
export const SEARCH_ATTRIBUTES = {
  StintKind: 'KEYWORD',
  StintState: 'KEYWORD',
  StintReason: 'KEYWORD',
  StintProgress: 'KEYWORD',
  StintDollars: 'DOUBLE',
  StintAttention: 'BOOL',
  StintDone: 'INT',
  StintTotal: 'INT',
  StintFailed: 'INT',
} as const;

export type AttributeName = keyof typeof SEARCH_ATTRIBUTES;
/** Null removes one. */
export type Attributes = Partial<Record<AttributeName, string | number | boolean | null>>;

/** A job as the ledger has it now. Activities write the words, so they can change under a running workflow. */
export interface View {
  /** One line, for the timeline and the workflow's result. */
  headline: string;
  /** Markdown. */
  details: string;
  /** Only those that the namespace has: setting any other would fail the workflow's task for ever. */
  attributes: Attributes;
  /** Until it is out of date. Null for a job at rest. */
  freshSeconds: number | null;
  /** How long the workflow of a job that has ended stays open, since a closed one takes no control. */
  openSeconds: number;
}

const PAUSE = 'Stop once the calls in flight have landed.';

/** The updates that each type of workflow takes, as the UI lists them. */
export const CONTROLS = {
  batch: {
    pause: PAUSE,
    resume: 'Go on, after a checkpoint. Optional data: {"budget": 20}',
    repair: 'After a halt: keep a copy of the files, and rebuild them from the ledger.',
    retry: 'Send the failed records again. Optional data: {"budget": 20}',
  },
  agent: {
    pause: PAUSE,
    resume: 'Go on, after a checkpoint. Optional data: {"budget": 20, "turns": 500, "minutes": 60}',
    repair: 'After a halt: keep a copy of the change to the workspace, and undo it.',
    accept: 'After a halt: go on with the workspace as it is.',
    approve: 'Allow the held call, once. Data: its id, such as "t4.1"',
    deny: 'Refuse the held call. Data: its id, such as "t4.1"',
  },
} as const;

export type WorkflowType = keyof typeof CONTROLS;
/** `cancel` is the UI's own button, and only the command has `revert`. */
export type ControlName = keyof typeof CONTROLS.batch | keyof typeof CONTROLS.agent | 'cancel' | 'revert';

export interface Control {
  jobId: string;
  /** A control takes effect once, however often it is delivered. */
  id: string;
  name: ControlName;
  /** As the operator typed it. */
  data?: unknown;
}

export interface DashboardActivities {
  refreshDashboard(jobId: string): Promise<View>;
  /** Returns why it was refused, or null. */
  control(control: Control): Promise<string | null>;
}
