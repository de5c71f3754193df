import { clip } from '../../../../core/text/clip.js';
import type { Calls, Item, Rule } from '../../../../schema/agent/rules.js';
import { fillPattern } from '../item.js';
import { Refusal } from '../output/outcome.js';
import { matchWithTimeLimit } from '../output/pattern.js';
import type { ToolDefinition } from '../types.js';

/** A value somewhere in a call's input, with the keys that lead to it. */
interface Argument {
  keys: string[];
  text: string;
}

export function argumentsOf(value: unknown, keys: string[] = []): Argument[] {
  if (Array.isArray(value)) return value.flatMap((each) => argumentsOf(each, keys));
  if (value === null || value === undefined) return [];
  if (typeof value !== 'object') return [{ keys, text: String(value) }];
  // Below the top, a key may itself be data, as in a map from addresses to names.
  return Object.entries(value).flatMap(([key, each]) => [
    ...(key.includes('@') ? [{ keys, text: key }] : []),
    ...argumentsOf(each, [...keys, key]),
  ]);
}

function namesTool(name: string | undefined, { name: own, mcp }: ToolDefinition): boolean {
  if (name === undefined) return true;
  const pattern = new RegExp(`^${name.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`);
  return [own, ...(mcp ? [mcp.server, mcp.tool, `${mcp.server}__${mcp.tool}`] : [])].some((each) =>
    pattern.test(each),
  );
}

/** Why the call is one of these, or null if it is not. */
export function matchReason(
  calls: Calls,
  tool: ToolDefinition,
  all: readonly Argument[],
  item: Item | undefined,
): string | null {
  const { tool: name, argument, matches, outside } = typeof calls === 'string' ? { tool: calls } : calls;
  if (!namesTool(name, tool)) return null;
  const texts = all
    .filter(({ keys }) => argument?.some((wanted) => `.${keys.join('.')}.`.includes(`.${wanted}.`)) ?? true)
    .map(({ text }) => text);
  if (argument !== undefined && texts.length === 0) return null;
  const reasons: string[] = [];
  if (matches !== undefined) {
    const found = firstMatch(new RegExp(fillPattern(matches, item), 'im'), texts);
    if (found === null) return null;
    reasons.push(`it contains "${clip(found, 80)}"`);
  }
  if (outside !== undefined) {
    const outsiders = new Set(
      texts.flatMap((text) => addressesOutside(text, outside, argument !== undefined)),
    );
    if (outsiders.size === 0) return null;
    reasons.push(
      `${clip([...outsiders].join(', '), 300)} ${outsiders.size === 1 ? 'is' : 'are'} outside ${outside.join(', ')}`,
    );
  }
  return reasons.join(', and ') || `it calls ${tool.name}`;
}

/** Text that takes too long to match counts as matching. */
function firstMatch(pattern: RegExp, texts: readonly string[]): string | null {
  try {
    return matchWithTimeLimit(
      () => texts.map((text) => pattern.exec(text)?.[0]).find((found) => found !== undefined) ?? null,
    );
  } catch (error) {
    if (error instanceof Refusal) return texts[0] ?? '';
    throw error;
  }
}

/**
 * Checks every @, not only well-formed addresses, since a mail server accepts more than any pattern does.
 * In prose (`strict` is false) one without a dotted domain, such as a mention, is let through.
 */
function addressesOutside(text: string, domains: readonly string[], strict: boolean): string[] {
  const plain = text
    .normalize('NFKC')
    .replace(/\s+/g, ' ')
    .replaceAll('。', '.')
    .replace(/ \.(?=\w)/g, '.');
  return [...plain.matchAll(/@(?= ?([^ <>,;"]{0,300}))/g)].flatMap(({ index, 1: rest = '' }) => {
    const local =
      plain
        .slice(Math.max(0, index - 100), index)
        .split(/[ <>,;(]/)
        .at(-1) ?? '';
    const host = rest.replace(/[.)\]'!?:*`]+$/, '').toLowerCase();
    if (!strict && !/\.\D|^\[/.test(host)) return [];
    const known = domains.some((domain) => {
      const name = domain.toLowerCase();
      return name.startsWith('*.')
        ? /^[a-z\d.-]+$/.test(host) && host.endsWith(name.slice(1))
        : host === name;
    });
    // With % or ! before the @, the inside server is asked to pass the mail on.
    return known && !/[%!]/.test(local) ? [] : [`${local}@${host}`];
  });
}

/** A warning for each rule that names a tool or an argument that the job does not have. */
export function unmatchedRules(rules: readonly Rule[], tools: readonly ToolDefinition[]): string[] {
  return rules.flatMap((rule) => {
    if (typeof rule === 'string') return [];
    return [...(rule.deny ?? []), ...(rule.approve ?? [])].flatMap((calls) => {
      const { tool, argument = [] } = typeof calls === 'string' ? { tool: calls } : calls;
      const named = tools.filter((each) => namesTool(tool, each));
      if (named.length === 0)
        return [`The rule "${rule.text}" names the tool ${tool}, which the job does not have.`];
      const schemas = JSON.stringify(named.map(({ inputSchema }) => inputSchema));
      return argument
        .filter((name) => !schemas.includes(`${JSON.stringify(name.split('.').at(-1))}:`))
        .map(
          (name) =>
            `The rule "${rule.text}" names the argument ${name}, which ${tool === undefined ? 'no tool declares' : `${tool} does not declare`}.`,
        );
    });
  });
}
