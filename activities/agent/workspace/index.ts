/**
 * All that an agent job does to the disk or with a process. Whatever matters is kept in the workspace or
 * the job's state folder, so any call may be the first or the last of its worker.
 *
 * What the model can cause comes back as a value. What it cannot (no git, no sandbox, a full disk, an MCP
 * server that does not list its tools) is thrown as a StintError. An aborted `signal` ends the call's
 * processes, then throws its reason. Run one job's writing calls one at a time.
 */
import type { Item } from '../../../schema/agent/rules.js';
import type {
  Change,
  CheckResult,
  Finding,
  Folders,
  Outcome,
  Policy,
  Reconciled,
  SnapshotId,
  ToolCall,
  ToolDefinition,
  Verdict,
  Workspace,
} from './types.js';

export type * from './types.js';

/** In a fixed order. Starts the MCP servers that it needs. Call once a phase and store the answer. */
export declare function listTools(workspace: Workspace, names?: readonly string[]): Promise<ToolDefinition[]>;

/** Before every tool. Changes nothing. Unknown tools and bad input are denied here, so no person is asked. */
export declare function gate(workspace: Workspace, policy: Policy, call: ToolCall): Promise<Verdict>;

/** Runs a call that the gate allowed or a person approved. Snapshot afterwards unless it is read-only. */
export declare function runTool(
  workspace: Workspace,
  policy: Policy,
  call: ToolCall,
  signal?: AbortSignal,
): Promise<Outcome>;

/** What became of an interrupted call. `before` is the last snapshot before it. Call `recover` first. */
export declare function reconcile(
  workspace: Workspace,
  policy: Policy,
  call: ToolCall,
  before: SnapshotId,
): Promise<Reconciled>;

/**
 * Before each stint, and before any snapshot that follows an interruption: ends every process that the job's
 * tools started, in any worker, removes half-written temporary files, and puts back protected files that an
 * interrupted command changed. Idempotent, and cheap when there is nothing to do.
 */
export declare function recover(folders: Folders): Promise<void>;

/** Closes this worker's MCP connections for the job. Call when it ends or parks. */
export declare function closeTools(folders: Folders): Promise<void>;

/**
 * Before the first paid call, if the job has a shell, a setup or a `run` check. Fetches bubblewrap if it
 * must. Throws a usage error when there is no sandbox and the job has not opted out.
 */
export declare function requireSandbox(workspace: Workspace): Promise<'sandboxed' | 'unsandboxed'>;

/** For `stint doctor`: the sandbox and git. Fetches nothing. */
export declare function examineWorkspaceTools(env: NodeJS.ProcessEnv): Promise<Finding[]>;

/** Runs `setup:`, with no path protected but .git. Take the baseline after it. */
export declare function runSetup(
  workspace: Workspace,
  command: string,
  signal?: AbortSignal,
): Promise<Outcome>;

/** Runs all of `policy.checks`, in order. A `run` check can write, so snapshot afterwards. */
export declare function runChecks(
  workspace: Workspace,
  policy: Policy,
  signal?: AbortSignal,
): Promise<CheckResult[]>;

/** SHA-256 in hex, or null unless the path is a file inside the workspace. */
export declare function hashFile(folders: Folders, path: string): Promise<string | null>;

/** A whole text file, for `context:` and fan-out lists. Null unless it is a file inside the workspace. */
export declare function readText(folders: Folders, path: string): Promise<string | null>;

/** Fills `{{ item.field }}` in words for people or the model, such as a rule's. Never for a command. Pure. */
export declare function fillText(text: string, item: Item | undefined): string;

/**
 * What enters the window: at most `limit` characters (default 4,000, or 10,000 for a page of a file).
 * `more` is the caller's sentence naming the handle; it is added, within the limit, only if something was
 * left out. Pure.
 */
export declare function shape(outcome: Outcome, options?: { more?: string; limit?: number }): string;

/** Numbered lines of a stored output, counted from 1, bounded, saying where to go on. Pure. */
export declare function readOutput(
  output: string,
  range?: { from?: number | undefined; to?: number | undefined },
): Outcome;

/** Numbered lines of a stored output that match a regular expression, bounded. Pure. */
export declare function searchOutput(output: string, pattern: string): Outcome;

/** Equal for outcomes that differ only in timings, clock times, pids and temporary names. Pure. */
export declare function digestOutcome(outcome: Outcome): string;

/** Safe beside other snapshots of the same job, and durable when it returns. */
export declare function takeSnapshot(folders: Folders): Promise<SnapshotId>;

/** Sorted by path. Without `to`, against the disk. */
export declare function listChanges(folders: Folders, from: SnapshotId, to?: SnapshotId): Promise<Change[]>;

/** A patch in git's format. Without `to`, against the disk. */
export declare function patchBetween(folders: Folders, from: SnapshotId, to?: SnapshotId): Promise<string>;

/** Makes the covered files equal the snapshot, and says what it changed. After a crash, call it again. */
export declare function restoreSnapshot(folders: Folders, id: SnapshotId): Promise<Change[]>;
