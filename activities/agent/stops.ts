/** Why an agent job stops early. A paused job waits for a person; a failed one has reached a limit. */

import { FLEET_STOPPED } from '../../core/agent/fleet.js';
import { resetCounters } from '../../db/agent/agents.js';
import { getJob, interruptJob, isActive, type Job, pauseJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import { sendWake } from '../../db/postgres/wakes.js';
import type { AgentLimits } from '../../schema/agent/limits.js';
import type { Reason } from '../../schema/jobs/status.js';

const GUIDE = 'Guide it with `stint tell <job> "..."` or `stint note`, then resume it.';

export async function pauseForPerson(tx: Db, jobId: string, reason: Reason): Promise<void> {
  if (await pauseJob(tx, jobId, reason)) await resetCounters(tx, jobId);
}

export async function fail(tx: Db, jobId: string, reason: Reason): Promise<void> {
  if (await interruptJob(tx, jobId, { runState: 'failed', reason }, isActive)) await resetCounters(tx, jobId);
}

export function limitReached(
  used: { turns: number; milliseconds: number },
  limits: AgentLimits,
): Reason | null {
  const reached = (name: 'turns' | 'minutes'): Reason => ({
    code: `${name}-limit`,
    message: `The job has used its ${limits[name]} ${name} without finishing.`,
    remedy: `To give it more: \`stint resume <job> --${name} <n>\`.`,
  });
  if (used.turns >= limits.turns) return reached('turns');
  return used.milliseconds >= limits.minutes * 60_000 ? reached('minutes') : null;
}

export function checksFailed(requests: number): Reason {
  const message = `The agent asked to finish ${requests} times with no progress between, and was refused each time.`;
  return { code: 'checks-failed', message, remedy: GUIDE };
}

export function noProgress(stints: number): Reason {
  const message = `${stints} stints in a row changed no file, noted no new evidence and had no other effect.`;
  return { code: 'no-progress', message, remedy: GUIDE };
}

export function repeating(tried: string, times: number): Reason {
  const message = `The agent has made the same call with the same result ${times} times, despite a warning and a restart: ${tried}`;
  return { code: 'repetition', message, remedy: GUIDE };
}

export function noteFull(tokens: number): Reason {
  return {
    code: 'note-full',
    message: `The note's closed, dropped and open entries alone take more than its ${tokens} tokens.`,
    remedy: 'Remove or merge some with `stint note <job>`, or raise limits.noteTokens; then resume the job.',
  };
}

export function modelDeclined(why: string): Reason {
  return {
    code: 'model-declined',
    message: `The model gave no usable reply: ${why}`,
    remedy: 'Resume the job to try a fresh stint, or change the job file and run it again.',
  };
}

export function windowTooLarge(why: string): Reason {
  return {
    code: 'context-window',
    message: `The window is larger than the model can take: ${why}`,
    remedy:
      "Go on with `stint resume <job> --window-tokens <n>`, where n and a reply fit the model's context.",
  };
}

export const HELD: Record<'held' | 'unknown', Reason> = {
  held: {
    code: 'approval',
    message: 'A tool call needs your approval.',
    remedy:
      '`stint approve <job>` allows it once, with exactly these arguments; `stint deny <job>` refuses it.',
  },
  unknown: {
    code: 'unknown-outcome',
    message: 'A tool call was interrupted, and nobody knows whether it took effect.',
    remedy:
      'Look at what it acts on. `stint approve <job>` makes the call again; `stint deny <job> --reason "..."` goes on without.',
  },
};

export const QUESTION: Reason = {
  code: 'question',
  message: 'The agent is waiting for an answer.',
  remedy: 'Give it with `stint tell <job> "..."`, or resume the job to let it go on without one.',
};

/** For what stops every call, such as a refused key or the fleet's budget: no other agent of the fleet could go on. */
export async function pauseWithFleet(tx: Db, { id, parentId }: Job, reason: Reason): Promise<void> {
  // The agent of a fleet that has ended, or is paused already, keeps the reason itself.
  const isFleets =
    parentId !== null &&
    ((await pauseJob(tx, parentId, reason)) || (await getJob(tx, parentId)).runState === 'paused');
  await pauseForPerson(tx, id, isFleets ? FLEET_STOPPED : reason);
  if (isFleets) await sendWake(tx, parentId);
}
