import type { BranchState, Repository } from '../../schema/agent/branch.js';
import type { Check } from '../../schema/agent/checks.js';
import type { Phase, Plan } from '../../schema/agent/job-file.js';
import type { Rule } from '../../schema/agent/rules.js';

/** A job without phases is treated as having one empty phase. */
export function phasesOf(plan: Plan): Phase[] {
  return plan.phases ?? [{ brief: '', rules: [], checks: [], context: [] }];
}

export function nameOfPhase(plan: Plan, index: number): string {
  return plan.phases?.[index]?.name ?? `phase ${index + 1}`;
}

export function nameOfCheck(check: Check): string {
  if (check.name !== undefined) return check.name;
  if ('use' in check) return check.use;
  if ('run' in check) return check.run;
  if ('exists' in check) return `exists ${check.exists.join(', ')}`;
  return 'filled' in check ? `filled ${check.filled.join(', ')}` : `copied ${check.copied}`;
}

export function textOfRule(rule: Rule): string {
  return typeof rule === 'string' ? rule : rule.text;
}

export function newBranchState({ head, ...place }: Repository, mayExist: boolean): BranchState {
  return {
    ...place,
    base: head,
    commit: head,
    mayExist,
    hasWorktree: false,
    borrowed: [],
    files: [],
    conflicts: [],
  };
}
