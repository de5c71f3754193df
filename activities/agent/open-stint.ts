/** Builds a stint's first window: the workspace's changes, the checks' results, and only then the note. */

import { fitNote } from '../../core/agent/note.js';
import { ownTools } from '../../core/agent/own-tools.js';
import { entriesToTest } from '../../core/agent/restart-test.js';
import { windowTooSmall } from '../../core/agent/window-size.js';
import { usageError } from '../../core/errors.js';
import { agentLimitsOf } from '../../core/jobs/limits.js';
import { estimateTokens } from '../../core/text/tokens.js';
import { nextTurn, tokensOf } from '../../core/windows/agent-ending.js';
import { type HeadParts, headOf } from '../../core/windows/agent-head.js';
import { type Task, updateAgent } from '../../db/agent/agents.js';
import { noteOf, unverifyEntries, verifiedEntries } from '../../db/agent/note.js';
import { forgetCheckRuns, snapshotAt } from '../../db/agent/snapshots.js';
import { beginStint, countAgentStints } from '../../db/agent/stints.js';
import { outsideToolCalls } from '../../db/agent/tool-calls.js';
import { isUntouched } from './checkpoint.js';
import { type Results, resultsOf } from './checks.js';
import { DEFAULT_CONTEXT, phaseOf, policyOf, type WorkspaceContext, workspaceStep } from './context.js';
import { cleanUpAfterTools } from './recovery.js';
import { remindersOf } from './reminders.js';
import { staleEntries } from './snapshots.js';
import { noteFull, pauseForPerson } from './stops.js';
import { currentTask } from './tasks.js';
import { aliased, fillText, findSecrets, listChanges, readText } from './workspace/index.js';

const MOST_OUTSIDE = 10;
/** The shell's exit codes for a command that it cannot find or start. */
const CANNOT_RUN = /^.*\bexit 12[67]\b/;

export const openStint = workspaceStep('work', async (context) => {
  const { db, job, agent, workspace, save } = context;
  if (agent.stint !== null) return;
  // Before the note is read, so that an edit made meanwhile still ends the stint.
  if (agent.restart) await save((tx) => updateAgent(tx, job.id, { restart: false }));
  await cleanUpAfterTools(workspace);
  if (!(await isUntouched(context))) return;

  await findSecrets(workspace);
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

  const stale = await staleEntries(workspace, await verifiedEntries(db, job.id), false);
  if (stale.length > 0) await save((tx) => unverifyEntries(tx, job.id, stale));
  const note = fitNote(await noteOf(db, task), limits.noteTokens);
  if (!note.fits) return save((tx) => pauseForPerson(tx, job.id, noteFull(limits.noteTokens)));

  const earlier = await countAgentStints(db, job.id);
  const tools = policyOf(context, task).tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    input_schema: aliased(inputSchema).schema,
  }));
  const head = headOf({
    tools: [...tools, ...ownTools(plan)],
    // A phase with no item has nothing to fill its brief with, and nothing to do.
    briefs: [plan.brief ?? '', item?.of === 0 ? '' : phaseOf(plan, task).brief].map((brief) =>
      fillText(brief, task.values ?? undefined),
    ),
    context: await contextOf(context, task),
    changes: await listChanges(workspace, await snapshotAt(db, job.id, 0), agent.snapshot),
    outside: await outsideToolCalls(db, job.id, {
      afterTurn: task.item > 0 ? task.fromTurn : 0,
      most: MOST_OUTSIDE,
    }),
    checks,
    note: note.text,
    earlierStint: agent.turns > task.fromTurn ? earlier : null,
    item,
  });
  const test = entriesToTest(note.shown);
  const reminders = await remindersOf(db, plan, task, { locked: test !== null, restart: false });
  if (nextTurn(head, [], reminders, limits) === null) {
    const tokens = tokensOf(head) + estimateTokens(reminders.rules.join('\n- '));
    return save((tx) => pauseForPerson(tx, job.id, windowTooSmall(tokens, limits.windowTokens)));
  }
  await save((tx) =>
    beginStint(tx, job.id, { number: earlier + 1, task: task.number, fromTurn: agent.turns, head, test }),
  );
});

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

async function contextOf(
  { agent: { plan }, workspace }: WorkspaceContext,
  task: Task,
): Promise<HeadParts['context']> {
  const found = new Map<string, string>();
  for (const path of plan.context === undefined ? DEFAULT_CONTEXT : []) {
    const text = found.size === 0 ? await readText(workspace, path) : null;
    if (text !== null) found.set(path, text);
  }
  for (const named of [...(plan.context ?? []), ...phaseOf(plan, task).context]) {
    const path = fillText(named, task.values ?? undefined);
    const text = await readText(workspace, path);
    if (text === null) {
      const remedy =
        'Put it there and accept it with `stint repair <job> --accept`, or take it out of the job file.';
      throw usageError('no-context-file', `The context file ${path} is not in the workspace.`, remedy);
    }
    found.set(path, text);
  }
  return [...found].map(([path, text]) => ({ path, text }));
}
