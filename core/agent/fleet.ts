/** What a fleet makes of the states of its agents. */

import type { FleetMember } from '../../schema/agent/branch.js';
import type { Reason, RunState } from '../../schema/jobs/status.js';
import { count, counted } from '../text/counts.js';
import { dollarText } from '../text/money.js';

/** How many of a step's agents work at once, unless a concurrency is set. */
export const AGENTS_AT_ONCE = 4;

/** Why a fleet has paused. */
export const AGENTS_WAITING = 'agents-waiting';

/** Why an agent has stopped with its fleet. It goes on when its fleet does. */
export const FLEET_STOPPED: Reason = {
  code: 'fleet-stopped',
  message: 'It has stopped with its fleet.',
  remedy: 'Resume the fleet.',
};

/** Any other pause means that the agent is stuck, and fails its row. */
const AWAITS_PERSON = [
  'approval',
  'unknown-outcome',
  'question',
  'branch-checked-out',
  'branch-moved',
  'workflow-ended',
];

export type Standing = 'working' | 'complete' | 'failed' | 'waiting' | 'stopped';

export function standingOf({
  halted,
  runState,
  reason,
}: {
  halted: boolean;
  runState: RunState;
  reason: Reason | null;
}): Standing {
  if (halted) return 'waiting';
  if (runState === 'complete') return 'complete';
  if (runState === 'running' || runState === 'waiting') return 'working';
  if (reason?.code === FLEET_STOPPED.code) return 'stopped';
  return runState === 'paused' && (reason === null || AWAITS_PERSON.includes(reason.code))
    ? 'waiting'
    : 'failed';
}

export function agentsWaiting(ids: string[]): Reason {
  return {
    code: AGENTS_WAITING,
    message: `${counted(ids.length, 'agent')} ${ids.length === 1 ? 'needs' : 'need'} a person, and the others have ended.`,
    remedy: `\`stint status ${ids[0]}\` says what ${ids.length === 1 ? 'it' : 'the first'} needs. The fleet goes on by itself once an agent has been answered, resumed or cancelled.`,
  };
}

export const FLEET_HEADINGS = ['Row', 'Branch', 'State', 'Turns', 'Checks', 'Spent', 'Conflicts with'];

const MOST_RIVALS = 3;

/** A line of the fleet's table. `nameOf` is given each branch. */
function fleetRow(
  member: FleetMember,
  hasSeveralSteps: boolean,
  nameOf = (branch: string): string => branch,
): string[] {
  const { step, index, branch, state, reason, turns, checks, dollars, conflicts } = member;
  const more = conflicts.length > MOST_RIVALS ? ` and ${conflicts.length - MOST_RIVALS} more` : '';
  return [
    hasSeveralSteps ? `${step} ${index}` : String(index),
    nameOf(branch),
    reason === null ? state : `${state} (${reason.code})`,
    count(turns),
    checks.total === 0 ? '' : `${checks.passed}/${checks.total}`,
    dollarText(dollars),
    conflicts
      .slice(0, MOST_RIVALS)
      .map((each) => nameOf(each))
      .join(', ') + more,
  ];
}

/** At most `most` lines: first the agents that have not completed, then those that conflict. */
export function fleetTable(
  members: FleetMember[],
  most: number,
  nameOf?: (branch: string) => string,
): string[][] {
  const rank = ({ state, conflicts }: FleetMember): number =>
    state !== 'complete' ? 0 : conflicts.length > 0 ? 1 : 2;
  const shown = new Set(members.toSorted((a, b) => rank(a) - rank(b)).slice(0, most));
  const hasSeveralSteps = members.some(({ step }) => step !== members[0]?.step);
  const rows = members
    .filter((member) => shown.has(member))
    .map((member) => fleetRow(member, hasSeveralSteps, nameOf));
  return members.length > most ? [...rows, ['', `and ${count(members.length - most)} more`]] : rows;
}
