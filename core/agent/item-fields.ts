/** How a job names the fields of an item. */
import type { Phase, Plan } from '../../schema/agent/job-file.js';
import type { Item } from '../../schema/agent/rules.js';
import { sameName } from './markdown-outline.js';

/** `{{ item }}` or `{{ item.field }}`. The capture group is the path, including its leading dot. */
export const ITEM_FIELD = /\{\{\s*item((?:\.[^{}|]*[^\s{}|])?)\s*\}\}/g;
const ANY_MENTION = /\{\{\s*item\b[^{}]*\}\}/g;

/** A field by its name, or by a dotted path into nested values. */
export function valueAt(record: unknown, path: string): unknown {
  const own = (value: unknown, key: string): unknown =>
    typeof value === 'object' && value !== null && Object.hasOwn(value, key)
      ? Reflect.get(value, key)
      : undefined;
  const direct = own(record, path);
  return direct === undefined ? path.split('.').reduce(own, record) : direct;
}

/** As `valueAt`, but the name may also be spelled as the file writes it. */
export function fieldOf(item: Item | undefined, name: string): unknown {
  const exact = valueAt(item, name);
  return exact === undefined ? Object.entries(item ?? {}).find(([key]) => sameName(key, name))?.[1] : exact;
}

/** The parts of a job that are in force in one of its phases. */
function partsOf(plan: Plan, phase: Phase): Pick<Phase, 'checks'> & { texts: string } {
  const isLast = plan.phases === undefined || plan.phases.at(-1) === phase;
  const checks = [...phase.checks, ...(isLast ? plan.checks : [])];
  const { brief, rules, context } = phase;
  return {
    checks,
    texts: JSON.stringify([plan.brief, plan.rules, plan.context, brief, rules, context, checks]),
  };
}

/** The fields that each of a phase's items must have. */
export function fieldsUsedBy(plan: Plan, phase: Phase): string[] {
  const { checks, texts } = partsOf(plan, phase);
  const named = [...texts.matchAll(ITEM_FIELD)].map(([, path = '']) => path.slice(1));
  const copied = checks.flatMap((check) =>
    'copied' in check && check.source === undefined ? Object.values(check.fields) : [],
  );
  return [...new Set([...named, ...copied])].filter(Boolean);
}

/** The first `{{ item… }}` that cannot be filled in, and so would be sent to the model unchanged. */
export function unfillableIn(plan: Plan, phase: Phase): string | undefined {
  const { texts } = partsOf(plan, phase);
  return (phase.each === undefined ? texts : texts.replace(ITEM_FIELD, '')).match(ANY_MENTION)?.[0];
}
