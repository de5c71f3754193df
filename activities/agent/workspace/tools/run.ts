import { codeOf, messageOf, StintError } from '../../../../core/errors.js';
import { outcomeOf, pagedOutcome, Refusal, refused } from '../output/outcome.js';
import { gate } from '../rules/gate.js';
import { guarded } from '../rules/guard.js';
import { protectionsOf } from '../rules/protections.js';
import { bubblewrapFor } from '../sandbox/bubblewrap.js';
import { runCommand } from '../sandbox/command.js';
import { redact } from '../secrets/redact.js';
import type { Outcome, Policy, Reconciled, SnapshotId, ToolCall, Workspace } from '../types.js';
import { callCustom } from './custom.js';
import { describeCall } from './definitions.js';
import { callServer, serverNamed } from './mcp.js';
import { list, read, search } from './reading.js';
import { shell } from './shell.js';
import { parseIn, sourceOf } from './sources.js';
import { reconcileWrite, write } from './writing.js';

const MACHINE_FAULTS = ['ENOSPC', 'EDQUOT', 'EIO'];

/** Checks the rules again, since an approval may be days old and the links in a path may have changed. */
export async function runTool(
  workspace: Workspace,
  policy: Policy,
  call: ToolCall,
  signal?: AbortSignal,
): Promise<Outcome> {
  const verdict = await gate(workspace, policy, call);
  if (verdict.kind === 'deny') return verdict.outcome;
  signal?.throwIfAborted();
  try {
    const outcome = await dispatch(workspace, policy, call, signal);
    return { ...outcome, output: await redact(workspace, outcome.output) };
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof StintError || MACHINE_FAULTS.includes(codeOf(error) ?? '')) throw error;
    const tried = describeCall(call);
    return (
      refused(tried, error) ?? outcomeOf(tried, messageOf(error), { class: 'crashed', retry: 'unknown' })
    );
  }
}

async function dispatch(
  workspace: Workspace,
  policy: Policy,
  call: ToolCall,
  signal?: AbortSignal,
): Promise<Outcome> {
  const tried = describeCall(call);
  const parsed = parseIn(workspace, policy, call);
  switch (parsed.kind) {
    case 'read':
      return pagedOutcome(
        tried,
        await read(sourceOf(workspace, policy, parsed.input.path), parsed.input, signal),
      );
    case 'list':
      return pagedOutcome(tried, await list(sourceOf(workspace, policy, parsed.input.path), parsed.input));
    case 'search':
      return pagedOutcome(
        tried,
        await search(sourceOf(workspace, policy, parsed.input.path), parsed.input, signal),
      );
    case 'write':
    case 'edit':
      return outcomeOf(tried, await write(workspace, parsed));
    case 'shell':
      return shell(workspace, policy, parsed.input, signal);
    case 'outside': {
      const { mcp, custom, effect } = parsed.tool;
      if (mcp === undefined && !custom)
        throw new Refusal('unknown-tool', 'This is not a tool of the workspace.');
      const send = (): Promise<Outcome> =>
        mcp === undefined
          ? callCustom(workspace, policy, { ...call, tried, effect, input: parsed.input }, signal)
          : callServer(workspace, { ...mcp, tried, effect, input: parsed.input }, signal);
      if (effect === 'read-only') return send();
      const protections = await protectionsOf(workspace, policy);
      const except = mcp && serverNamed(workspace, mcp.server).writes;
      return guarded(workspace, { protections, mounts: false, except }, send);
    }
  }
}

export async function reconcile(
  workspace: Workspace,
  policy: Policy,
  call: ToolCall,
  before: SnapshotId,
): Promise<Reconciled> {
  const tried = describeCall(call);
  try {
    const parsed = parseIn(workspace, policy, call);
    if (parsed.kind === 'write' || parsed.kind === 'edit')
      return await reconcileWrite(workspace, parsed, tried, before);
    if (parsed.tool.effect !== 'unsafe') return { kind: 'repeatable' };
    const { network, write, allowUnsandboxed } = workspace.sandbox;
    const confined = parsed.kind === 'shell' && network !== true && write.length === 0;
    if (!confined || (allowUnsandboxed && (await bubblewrapFor(workspace)) === null))
      return { kind: 'unknown' };
    const output =
      "It was interrupted, and its output is lost. Whatever it did is among the workspace's changes.";
    return {
      kind: 'confined',
      outcome: outcomeOf(tried, output, { class: 'interrupted', retry: 'unknown' }),
    };
  } catch (error) {
    // A call that is refused now was refused then, and did nothing.
    if (refused(tried, error) === null) throw error;
    return { kind: 'repeatable' };
  }
}

export function runSetup(workspace: Workspace, command: string, signal?: AbortSignal): Promise<Outcome> {
  const { setupTimeout, network } = workspace.sandbox;
  const tried = `setup ${command}`;
  return runCommand(workspace, {
    tried,
    script: command,
    seconds: setupTimeout,
    network: network !== false,
    protections: [],
    secrets: 'writable',
    signal,
  });
}
