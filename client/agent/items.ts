/** What can be told of a job's items before it is stored. A worker reads them again for each stint. */
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fieldsUsedBy, unfillableIn } from '../../schema/agent/item-fields.js';
import { listingOf, parseItems } from '../../schema/agent/items.js';
import { nameOfPhase, type Plan, phasesOf } from '../../schema/agent/job-file.js';
import { decodeText } from '../../schema/decode.js';
import { usageError } from '../../schema/errors.js';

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
