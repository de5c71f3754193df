import type { BranchState } from '../../../schema/agent/branch.js';
import type { Check } from '../../../schema/agent/checks.js';
import type { Item, Rule } from '../../../schema/agent/rules.js';
import type { Effect, McpServers, SandboxSettings, SnapshotSettings } from '../../../schema/agent/tools.js';
import type { CustomCode } from '../../custom/code.js';

/** Where the snapshots of one job's workspace are. Both paths are absolute. */
export interface Folders {
  root: string;
  /** Private to the job, outside `root`, and made on first use. */
  state: string;
  /** Read at the first snapshot only. */
  snapshots?: SnapshotSettings | undefined;
  /** Lines as in .gitignore, which add to the usual secret files, or with `!` exempt one. */
  secrets?: readonly string[] | undefined;
  /**
   * Throws, and aborts the call's signal, unless this worker may still act. Call it between making a draft or
   * starting a process and letting it take effect: a later worker then removes the draft or ends the process.
   */
  requireLease?(): Promise<void>;
}

/** Built afresh for each activity. */
export interface Workspace extends Folders {
  sandbox: SandboxSettings;
  mcp: McpServers;
  /** The worker's environment: PATH, HOME, STINT_HOME and the job's `passEnv`. Tools never get it whole. */
  env: NodeJS.ProcessEnv;
  custom?: CustomCode | undefined;
  /** Set when `root` is in a worktree of Stint's own. */
  checkout?: Checkout | undefined;
}

export interface Checkout extends Pick<BranchState, 'top' | 'objects' | 'borrowed'> {
  worktree: string;
}

/** Equal exactly when the covered files' names, bytes and executable bits are. */
export type SnapshotId = string;

/** What is in force for one call: the job's, the phase's and a person's rules together. */
export interface Policy {
  /** As `listTools` gave them. Any other tool is unknown. */
  tools: readonly ToolDefinition[];
  rules: readonly Rule[];
  checks: readonly Check[];
  /**
   * What the checks' own files must still equal: the snapshot after `setup:`, or at the start of the phase
   * when an earlier phase wrote a check's source. Move it when a person accepts their own changes.
   */
  baseline: SnapshotId;
  item?: Item | undefined;
  /** More paths, from the root, that the agent may not change: the job file, context, a fan-out's list. */
  protect?: readonly string[] | undefined;
  /** Later phases' checks. Only those of their files that `origin` holds are protected: the rest may be work. */
  later?: { checks: readonly Check[]; origin: SnapshotId } | undefined;
  /** The command of `notify:`. */
  notify?: string | undefined;
}

/** Plain JSON. Only `name`, `description` and `inputSchema` are for the model. */
export interface ToolDefinition {
  name: string;
  description: string;
  inputSchema: { type: 'object'; [keyword: string]: unknown };
  effect: Effect;
  mcp?: { server: string; tool: string };
  custom?: true;
}

export interface ToolCall {
  name: string;
  /** As the model gave it. */
  input: unknown;
  /** For a custom tool: the same whenever this call is made again. */
  key?: string;
}

export interface Failure {
  /** Such as `bad-input`, `unknown-tool`, `not-found`, `denied`, `exit 1`, `timeout` or `crashed`. */
  class: string;
  /** `no`: the same call would fail again. `unknown`: it may have taken effect, so look before repeating. */
  retry: 'yes' | 'no' | 'unknown';
}

/** Plain JSON. `output` is whole (up to `sandbox.maxOutput`), well-formed, and free of NUL and colour codes. */
export interface Outcome {
  /** One short line: the tool and its main argument. */
  tried: string;
  output: string;
  failure: Failure | null;
  /** The output is already a bounded page that the model asked for, so it is shortened from the end. */
  paged?: boolean;
}

export type Verdict =
  | { kind: 'allow' }
  /** `outcome` is what the model should read. */
  | { kind: 'deny'; rule: string; outcome: Outcome }
  /** `reason` says what set the rule off, such as the outside address. */
  | { kind: 'approve'; rule: string; reason: string };

export type Reconciled =
  /** Record `outcome` as the call's own. */
  | { kind: 'happened'; outcome: Outcome }
  /** It had no effect, or has none when repeated: run it again. */
  | { kind: 'repeatable' }
  /** A command that could reach only the workspace. How far it got is unknown, but no person is needed. */
  | { kind: 'confined'; outcome: Outcome }
  /** A person must decide. */
  | { kind: 'unknown' };

export interface CheckResult {
  /** With the item's values filled in. */
  name: string;
  passed: boolean;
  /** Whole. Give it to `shape` with a handle, as for a tool. */
  outcome: Outcome;
}
