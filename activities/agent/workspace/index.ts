import { codeOf } from '../../../core/errors.js';
import { fingerprint } from '../../disk/io.js';
import { removeDrafts } from './atomic.js';
import * as checks from './checks/run.js';
import * as instructions from './instructions.js';
import { lstatOrNull, realPathOf, tryLocate, withRealPaths } from './paths.js';
import * as rules from './rules/gate.js';
import { releaseInterrupted } from './rules/guard.js';
import { bubblewrapFor } from './sandbox/bubblewrap.js';
import { killProcessTrees } from './sandbox/processes.js';
import * as secrets from './secrets/files.js';
import { redact } from './secrets/redact.js';
import * as ignored from './snapshots/ignored.js';
import * as restoring from './snapshots/restore.js';
import * as snapshots from './snapshots/snapshot.js';
import { closeConnections } from './tools/connections.js';
import * as definitions from './tools/definitions.js';
import * as tools from './tools/run.js';
import type { Folders, SnapshotId, Workspace } from './types.js';

export { removeTree } from './atomic.js';
/** A path as a glob that matches only itself. Pure. */
export { escapeGlob } from './globs.js';
export { INSTRUCTION_FILES } from './instructions.js';
/** Fills `{{ item.field }}` in text for people or the model. Never use it for a shell command. Pure. */
export { fillText } from './item.js';
/** Equal for outcomes that differ only in timings, clock times, pids and temporary names. Pure. */
export { digestOutcome } from './output/outcome.js';
/** One page of a stored output's numbered lines: a range of them, or those that match a pattern. Pure. */
export { readOutput, searchOutput } from './output/pages.js';
/**
 * Shortens an outcome for the model to at most `limit` characters (a page, or less for a failure).
 * `more` is the caller's sentence naming the handle; it is added, within the limit, only if something was left out.
 * Pure.
 */
export { shape } from './output/shape.js';
export { realPathOf } from './paths.js';
/** A sentence for each rule that names a tool or an argument that none of the job's tools has. Pure. */
export { unmatchedRules } from './rules/calls.js';
/** For `stint doctor`: the sandbox and git. Fetches nothing. */
export { diagnoseWorkspaceTools } from './sandbox/bubblewrap.js';
/** What the job file declares of a server's tool. Pure. */
export { effectOf } from './tools/mcp.js';
/** A tool's schema with only such property names as the API takes. Calls are mapped back. Pure. */
export { aliased } from './tools/names.js';
export { resetShell } from './tools/shell.js';
export type * from './types.js';
export * from './worktree.js';

function inWorkspace<F extends Folders, A extends unknown[], R>(
  work: (folders: F, ...rest: A) => Promise<R>,
): (folders: F, ...rest: A) => Promise<R> {
  return async (folders, ...rest) => work(withRealPaths(folders), ...rest);
}

function fileAt(folders: Folders, path: string): string | null {
  const place = tryLocate(realPathOf(folders.root), path);
  return place && lstatOrNull(place.absolute)?.isFile() ? place.absolute : null;
}

/** In a fixed order. Starts the MCP servers that it needs. Call once a phase and store the answer. */
export const listTools = inWorkspace(definitions.listTools);

/** Before every tool. Changes nothing. Unknown tools and bad input are denied here, so no person is asked. */
export const gate = inWorkspace(rules.gate);

/** Runs a call that the gate allowed or a person approved. Snapshot afterwards unless it is read-only. */
export const runTool = inWorkspace(tools.runTool);

/** What became of an interrupted call. `before` is the last snapshot before it. Call `recover` first. */
export const reconcile = inWorkspace(tools.reconcile);

/** Runs `setup:`, with no path protected but .git. Take the baseline after it. */
export const runSetup = inWorkspace(tools.runSetup);

/** Runs all of `policy.checks`, in order. A `run` check can write, so snapshot afterwards. */
export const runChecks = inWorkspace(checks.runChecks);

/** Safe beside other snapshots of the same job, and durable when it returns. */
export const takeSnapshot = inWorkspace(snapshots.takeSnapshot);

/** Sorted by path. Without `to`, against the disk. */
export const listChanges = inWorkspace(snapshots.listChanges);

/** A patch in git's format. Without `to`, against the disk. */
export const patchBetween = inWorkspace(snapshots.patchBetween);

/** A patch that may enter a window. */
export const patchForModel = inWorkspace(
  async (workspace: Workspace, from: SnapshotId, to: SnapshotId, without: string[] = []) =>
    redact(workspace, await snapshots.patchWithoutSecrets(workspace, from, to, without)),
);

/** Before each stint, to pick up secret files that a person has added or made readable. */
export const findSecrets = inWorkspace(secrets.findSecrets);

/** The ignored files that were there before the job: see snapshots/ignored.ts. */
export const listIgnored = inWorkspace(ignored.listIgnored);
export const keepIgnored = inWorkspace(ignored.keepIgnored);
export const revertIgnored = inWorkspace(ignored.revertIgnored);
export const ignoredChanges = inWorkspace(ignored.ignoredChanges);

/** From a snapshot to the disk, with every byte, so that `git apply` brings back any file. */
export const exactPatchFrom = inWorkspace(snapshots.exactPatchFrom);

/** Makes the covered files equal the snapshot, and says what it changed. After a crash, call it again. */
export const restoreSnapshot = inWorkspace(restoring.restoreSnapshot);

/**
 * Before each stint, and before any snapshot that follows an interruption: ends every process that the job's
 * tools started, in any worker, removes half-written temporary files, and puts back protected files that an
 * interrupted command changed. Idempotent, and cheap when there is nothing to do.
 */
export async function recover(folders: Folders): Promise<void> {
  const state = realPathOf(folders.state);
  await killProcessTrees(state);
  await closeConnections(state);
  await removeDrafts(state);
  await releaseInterrupted(withRealPaths(folders));
}

/** Closes this worker's MCP connections for the job. Call when it ends or pauses. */
export async function closeTools(folders: Pick<Folders, 'state'>): Promise<void> {
  await closeConnections(realPathOf(folders.state));
}

/**
 * Before the first paid call, if the job has a shell, a setup or a `run` check. Fetches bubblewrap if it
 * must. Throws a usage error when there is no sandbox and the job has not opted out.
 */
export async function requireSandbox(workspace: Workspace): Promise<'sandboxed' | 'unsandboxed'> {
  return (await bubblewrapFor(withRealPaths(workspace))) === null ? 'unsandboxed' : 'sandboxed';
}

/** SHA-256 in hex, or null unless the path is a readable file inside the workspace. */
export async function hashFile(folders: Folders, path: string): Promise<string | null> {
  const file = fileAt(folders, path);
  if (file === null) return null;
  return fingerprint(file).catch((error: unknown) => {
    if (codeOf(error) === 'EACCES' || codeOf(error) === 'EPERM') return null;
    throw error;
  });
}

/** A whole text file, fit for a window. Null unless it is a file inside the workspace, and no secret one. */
export const readText = inWorkspace(instructions.readText);
export const instructionsIn = inWorkspace(instructions.instructionsIn);
export const outerInstructions = inWorkspace(instructions.outerInstructions);
export const nestedInstructions = inWorkspace(instructions.nestedInstructions);
export const skillsIn = inWorkspace(instructions.skillsIn);
