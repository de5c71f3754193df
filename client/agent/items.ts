/** Checks on a job's items at submission. A worker reads the items again for each stint. */
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fieldsUsedBy, unfillableIn } from '../../core/agent/item-fields.js';
import { listingOf, parseItems } from '../../core/agent/items.js';
import { nameOfPhase, phasesOf } from '../../core/agent/plan.js';
import { usageError } from '../../core/errors.js';
import { decodeText } from '../../core/text/decode.js';
import type { Plan } from '../../schema/agent/job-file.js';

export function requireFillable(plan: Plan): void {
  for (const [index, phase] of phasesOf(plan).entries()) {
    const mention = unfillableIn(plan, phase);
    if (mention === undefined) continue;
    throw usageError(
      'unfilled-item',
      `${mention} has no value in ${nameOfPhase(plan, index)}, and would be sent as it is.`,
      'Write it as {{ item.name }}, with no filter, in a phase that has `each`.',
    );
  }
}

/** The listing of the first phase's items. Empty if it has none yet, or `setup:` may change them. */
export function firstItems(plan: Plan, workspace: string): string[] {
  const [phase] = phasesOf(plan);
  if (phase?.each === undefined || plan.setup !== undefined) return [];
  const path = join(workspace, phase.each);
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return [];
  return listingOf(
    phase.each,
    parseItems(phase.each, decodeText(readFileSync(path)), fieldsUsedBy(plan, phase)),
  );
}
