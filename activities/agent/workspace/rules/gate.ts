import { fillText } from '../item.js';
import { outcomeOf, refused } from '../output/outcome.js';
import { locate } from '../paths.js';
import { type Parsed, parseCall, triedBy } from '../tools/definitions.js';
import type { Policy, ToolCall, Verdict, Workspace } from '../types.js';
import { argumentsOf, whyMatched } from './calls.js';
import { protectionsOf, ruleProtecting } from './protections.js';

/** A denial outranks a request for approval, whatever the order of the rules. */
export async function gate(workspace: Workspace, policy: Policy, call: ToolCall): Promise<Verdict> {
  try {
    return await judge(workspace, policy, call, parseCall(policy.tools, call));
  } catch (error) {
    const outcome = refused(triedBy(call), error);
    if (outcome === null) throw error;
    return { kind: 'deny', rule: outcome.output, outcome };
  }
}

async function judge(workspace: Workspace, policy: Policy, call: ToolCall, parsed: Parsed): Promise<Verdict> {
  const deny = (rule: string, why: string): Verdict => ({
    kind: 'deny',
    rule,
    outcome: outcomeOf(triedBy(call), `${why} ${rule}`, { class: 'denied', retry: 'no' }),
  });
  const values = argumentsOf(call.input);
  if (parsed.kind !== 'outside' && parsed.kind !== 'shell') {
    const place = locate(workspace.root, parsed.input.path ?? '.');
    // A pattern over a path holds however the path is spelled.
    values.push(...[place.asked, place.path].map((text) => ({ keys: ['path'], text })));
    if (parsed.kind === 'write' || parsed.kind === 'edit') {
      const rule = ruleProtecting(await protectionsOf(workspace, policy), place);
      if (rule !== null) return deny(rule, `${place.asked} is protected.`);
    }
  }
  for (const kind of ['deny', 'approve'] as const) {
    for (const each of policy.rules) {
      if (typeof each === 'string') continue;
      const reason = each[kind]
        ?.map((calls) => whyMatched(calls, parsed.tool, values, policy.item))
        .find(Boolean);
      if (!reason) continue;
      const rule = fillText(each.text, policy.item);
      return kind === 'deny' ? deny(rule, `Refused, because ${reason}. The rule:`) : { kind, rule, reason };
    }
  }
  return { kind: 'allow' };
}
