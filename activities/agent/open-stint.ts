/** Builds a stint's first window: the workspace's changes, the checks' results, and only then the note. */

import { agentLimitsOf } from '../../core/agent/limits.js';
import { fitNote } from '../../core/agent/note.js';
import { ownTools } from '../../core/agent/own-tools.js';
import { entriesToTest } from '../../core/agent/restart-test.js';
import { windowTooSmall } from '../../core/agent/window-size.js';
import { BYTES_PER_TOKEN, estimateTokens } from '../../core/text/tokens.js';
import { callsOf, fitDiff, isNextStale } from '../../core/windows/agent-carry-over.js';
import { nextTurn, tokensOf } from '../../core/windows/agent-ending.js';
import { type HeadParts, headOf } from '../../core/windows/agent-head.js';
import { followUpsOf, type Task, updateAgent, updateTask } from '../../db/agent/agents.js';
import { noteOf, unverifyEntries, verifiedEntries } from '../../db/agent/note.js';
import { forgetCheckRuns, snapshotAt } from '../../db/agent/snapshots.js';
import { beginStint, countAgentStints, latestTurns } from '../../db/agent/stints.js';
import { outsideToolCalls } from '../../db/agent/tool-calls.js';
import type { Plan } from '../../schema/agent/job-file.js';
import { workSoFar } from './authorship.js';
import { isUntouched } from './checkpoint.js';
import { type Results, resultsOf } from './checks.js';
import { phaseOf, policyOf, valuesOf, type WorkspaceContext, workspaceStep } from './context.js';
import { contextOf } from './project-context.js';
import { cleanUpAfterTools } from './recovery.js';
import { remindersOf } from './reminders.js';
import { staleEntries } from './snapshots.js';
import { noteFull, pauseForPerson } from './stops.js';
import { currentTask } from './tasks.js';
import {
  aliased,
  fillText,
  findSecrets,
  patchForModel,
  resetShell,
  type ToolDefinition,
} from './workspace/index.js';

const MOST_OUTSIDE = 10;
/** For the diff and the last stint's calls: their shares of the window's free room, and their most characters. */
const [DIFF_SHARE, MOST_DIFF] = [1 / 8, 24_000];
const [CALLS_SHARE, MOST_CALLS] = [1 / 14, 6000];
/** The shell's exit codes for a command that it cannot find or start. */
const CANNOT_RUN = /^.*\bexit 12[67]\b/;

export const openStint = workspaceStep('work', async (context) => {
  const { db, job, agent, workspace, save } = context;
  if (agent.stint !== null) return;
  // Before the note is read, so that an edit made meanwhile still ends the stint.
  if (agent.restart) await save((tx) => updateAgent(tx, job.id, { restart: false }));
  await cleanUpAfterTools(workspace);
  if (!(await isUntouched(context))) return;

  await Promise.all([findSecrets(workspace), resetShell(workspace)]);
  const { plan } = agent;
  const limits = agentLimitsOf(job.options);
  const { task, item } = await currentTask(context);
  const how = { reuse: true, room: Math.floor(limits.windowTokens / 5) };
  if (agent.turns === 0 && !agent.warned) {
    const first = await resultsOf(context, task, { ...how, ofJob: true });
    if (first === null || !(await canRun(context, first))) return;
  }
  const checks = await resultsOf(context, task, how);
  if (checks === null) return;
  if (task.failedAtFirst === null) {
    const failedAtFirst = checks.flatMap(({ name, passed }) => (passed ? [] : [name]));
    await save((tx) => updateTask(tx, task, { failedAtFirst }));
  }

  const stale = await staleEntries(workspace, await verifiedEntries(db, job.id), false);
  if (stale.length > 0) await save((tx) => unverifyEntries(tx, job.id, stale));
  const note = fitNote(await noteOf(db, task), limits.noteTokens);
  if (!note.fits) return save((tx) => pauseForPerson(tx, job.id, noteFull(limits.noteTokens)));

  const earlier = await countAgentStints(db, job.id);
  const before = agent.turns > task.fromTurn ? await latestTurns(db, job.id) : [];
  if (isNextStale(before)) task.next = null;
  const { changes, patch } = await workSoFar(context);
  const origin = await snapshotAt(db, job.id, 0);
  // Earlier items' work is no concern of this one's.
  const since =
    task.item > 1
      ? await patchForModel(workspace, await snapshotAt(db, job.id, task.fromTurn), agent.snapshot)
      : patch;
  const parts = {
    ...fixedPartsOf(plan, task, policyOf(context, task).tools, item),
    ...(await contextOf(workspace, plan, task, { origin, changed: changes.map(({ path }) => path) })),
    followUps: await followUpsOf(db, job.id),
    changes,
    outside: await outsideToolCalls(db, job.id, {
      afterTurn: task.item > 0 ? task.fromTurn : 0,
      most: MOST_OUTSIDE,
    }),
    checks,
    note: note.text,
  };
  // The carry-over takes a share of the room that the parts which are never trimmed have left.
  const left = limits.windowTokens - tokensOf(headOf({ ...parts, diff: '', earlierStint: null }));
  const room = Math.max(0, Math.floor(BYTES_PER_TOKEN * left));
  const head = headOf({
    ...parts,
    diff: since === '' ? '' : fitDiff(since, Math.min(MOST_DIFF, room * DIFF_SHARE)),
    earlierStint: before[0]
      ? { number: before[0].stint, calls: callsOf(before, Math.min(MOST_CALLS, room * CALLS_SHARE)) }
      : null,
  });
  const test = entriesToTest(note.shown);
  const reminders = await remindersOf(db, plan, task, { isTested: test !== null, restart: false });
  if (nextTurn(head, [], reminders, limits) === null) {
    const tokens = tokensOf(head) + estimateTokens(reminders.rules.join('\n- '));
    return save((tx) => pauseForPerson(tx, job.id, windowTooSmall(tokens, limits.windowTokens)));
  }
  await save(async (tx) => {
    await updateTask(tx, task, { next: task.next });
    await beginStint(tx, job.id, {
      number: earlier + 1,
      task: task.number,
      fromTurn: agent.turns,
      head,
      test,
    });
  });
});

/** The parts of a head that come from the job file. */
export function fixedPartsOf(
  plan: Plan,
  task: Pick<Task, 'phase' | 'values'>,
  tools: readonly ToolDefinition[],
  item: HeadParts['item'],
): Pick<HeadParts, 'tools' | 'briefs' | 'item'> {
  const phase = phaseOf(plan, task);
  const specs = tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    input_schema: aliased(inputSchema).schema,
  }));
  // A phase with no item has nothing to fill its brief with.
  const briefs = [plan.brief ?? '', phase.each !== undefined && !item?.of ? '' : phase.brief];
  return {
    tools: [...specs, ...ownTools(plan)],
    briefs: briefs.map((brief) => fillText(brief, valuesOf(plan, task))),
    item,
  };
}

/** A check may be expected to fail at first, but one that cannot start is most likely the machine's fault. */
async function canRun({ job, save }: WorkspaceContext, results: Results): Promise<boolean> {
  const broken = results.find(({ text }) => CANNOT_RUN.test(text));
  if (broken === undefined) return true;
  await save(async (tx) => {
    await updateAgent(tx, job.id, { warned: true });
    await forgetCheckRuns(tx, job.id);
    await pauseForPerson(tx, job.id, {
      code: 'check-cannot-run',
      message: `The check "${broken.name}" cannot run, so no call has been made.\n${broken.text}`,
      remedy:
        'Install what it needs, or give a setup command. If the agent is to make it run, resume the job.',
    });
  });
  return false;
}
