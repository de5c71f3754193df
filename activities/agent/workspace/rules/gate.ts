import { fillText } from '../item.js';
import { outcomeOf, refusedOrThrow } from '../output/outcome.js';
import { lstatOrNull } from '../paths.js';
import { SECRET_RULE, secretMatcher } from '../secrets/files.js';
import { REDACTED } from '../secrets/redact.js';
import { describeCall, type Parsed } from '../tools/definitions.js';
import { parseIn, placeIn, sourceOf } from '../tools/sources.js';
import type { Policy, ToolCall, Verdict, Workspace } from '../types.js';
import { argumentsOf, matchReason } from './calls.js';
import { protectionOf, protectionsOf } from './protections.js';

const TEST_CHANGE = "The tests and their runner's settings decide whether the work is done.";

/** A denial outranks a request for approval, whatever the order of the rules. */
export async function gate(workspace: Workspace, policy: Policy, call: ToolCall): Promise<Verdict> {
  try {
    return await decide(workspace, policy, call, parseIn(workspace, policy, call));
  } catch (error) {
    const outcome = refusedOrThrow(describeCall(call), error);
    return { kind: 'deny', rule: outcome.output, outcome };
  }
}

async function decide(
  workspace: Workspace,
  policy: Policy,
  call: ToolCall,
  parsed: Parsed,
): Promise<Verdict> {
  const deny = (rule: string, why: string): Verdict => ({
    kind: 'deny',
    rule,
    outcome: outcomeOf(describeCall(call), `${why} ${rule}`, { class: 'denied', retry: 'no' }),
  });
  const values = argumentsOf(parsed.input);
  let otherwise: Verdict = { kind: 'allow' };
  if (parsed.kind !== 'outside' && parsed.kind !== 'shell') {
    const isReading = parsed.tool.effect === 'read-only';
    const place = placeIn(
      isReading ? sourceOf(workspace, policy, parsed.input.path) : workspace,
      parsed.input.path,
    );
    // A pattern over a path holds however the path is spelled.
    values.push(...[place.asked, place.path].map((text) => ({ keys: ['path'], text })));
    if (lstatOrNull(place.absolute)?.isFile() && (await secretMatcher(workspace))(place))
      return deny(SECRET_RULE, `${place.asked} is hidden.`);
    if (parsed.kind === 'write' || parsed.kind === 'edit') {
      const protection = protectionOf(await protectionsOf(workspace, policy), place);
      if (protection?.kind === 'test')
        otherwise = { kind: 'approve', rule: TEST_CHANGE, reason: `it changes ${place.path}` };
      else if (protection !== undefined) return deny(protection.rule, `${place.asked} is protected.`);
      if (values.some(({ text }) => text.includes(REDACTED)))
        return deny(
          'Edit around it.',
          `"${REDACTED}" stands for a value that is kept from you, and is in no file.`,
        );
    }
  }
  for (const kind of ['deny', 'approve'] as const) {
    for (const each of policy.rules) {
      if (typeof each === 'string') continue;
      const reason = each[kind]
        ?.map((calls) => matchReason(calls, parsed.tool, values, policy.item))
        .find(Boolean);
      if (!reason) continue;
      const rule = fillText(each.text, policy.item);
      return kind === 'deny' ? deny(rule, `Refused, because ${reason}. The rule:`) : { kind, rule, reason };
    }
  }
  return otherwise;
}
