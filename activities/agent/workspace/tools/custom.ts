import { messageOf } from '../../../../core/errors.js';
import { clip } from '../../../../core/text/clip.js';
import type { ItemValues } from '../../../../schema/jobs/custom.js';
import { CustomCodeTimeout, traceOf, within } from '../../../custom/code.js';
import { outcomeOf, pagedOutcome, Refusal } from '../output/outcome.js';
import type { Outcome, Policy, ToolCall, ToolDefinition, Workspace } from '../types.js';

/** Sorted by name, whatever order the job gives them in. */
export function customTools({ custom }: Workspace, names: readonly string[]): ToolDefinition[] {
  return [...new Set(names)].sort().map((name) => {
    const { description, inputSchema, effect } = required(custom?.tools.get(name), `tool ${name}`);
    return { name, description, inputSchema, effect, custom: true };
  });
}

/** Steps are sent only to a worker with all of the job's code. So missing code is a bug, and fails the step. */
export function required<Code>(code: Code | undefined, what: string): Code {
  if (code === undefined) throw new Error(`This worker lacks the ${what}.`);
  return code;
}

export function itemOf({ item }: Policy): ItemValues | null {
  return (structuredClone(item) as ItemValues | undefined) ?? null;
}

/** A tool that throws, or does not return, may have done any part of its work. */
export async function callCustom(
  workspace: Workspace,
  policy: Policy,
  call: ToolCall & Pick<ToolDefinition, 'effect'> & { tried: string },
  outer?: AbortSignal,
): Promise<Outcome> {
  const { root, sandbox, custom } = workspace;
  const { name, tried, key = '' } = call;
  const tool = required(custom?.tools.get(name), `tool ${name}`);
  // The stored effect decides whether a call is recorded and repeated, so it must not be safer than the tool now
  // declares.
  if (tool.effect !== call.effect && call.effect !== 'unsafe' && tool.effect !== 'read-only') {
    const message = `The tool is now ${tool.effect}, and was ${call.effect} when this phase began. It was not run.`;
    throw new Refusal('unavailable', message);
  }
  if (call.effect !== 'read-only') await workspace.requireLease?.();
  try {
    const ended = await within(tool, outer, (signal) =>
      tool.run(structuredClone(call.input), { workspace: root, item: itemOf(policy), key, signal }),
    );
    if ('output' in ended) return pagedOutcome(tried, clip(ended.output, sandbox.maxOutput));
    if ('unfit' in ended) return outcomeOf(tried, ended.unfit, { class: 'bad-input', retry: 'no' });
    return outcomeOf(tried, clip(ended.error, sandbox.maxOutput), { class: 'tool-error', retry: 'no' });
  } catch (error) {
    outer?.throwIfAborted();
    custom?.log(`The tool ${name} failed in call ${key}. ${traceOf(error)}`);
    return outcomeOf(tried, clip(messageOf(error), sandbox.maxOutput), {
      class: error instanceof CustomCodeTimeout ? 'timeout' : 'crashed',
      retry: call.effect === 'unsafe' ? 'unknown' : 'yes',
    });
  }
}
