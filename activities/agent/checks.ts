import { earlierItems, type Task, updateAgent } from '../../db/agent/agents.js';
import { verifyByChecks } from '../../db/agent/note.js';
import { checkRunsOf, putCheckRun } from '../../db/agent/snapshots.js';
import type { AgentStatus } from '../../schema/agent/status.js';
import { isUntouched } from './checkpoint.js';
import { checksOfTask, isLastTask, policyOf, valuesOf, type WorkspaceContext } from './context.js';
import { shortenAndStore } from './outputs.js';
import { captureSnapshot } from './snapshots.js';
import { type CheckResult, keepIgnored, runChecks } from './workspace/index.js';

const MOST_BROKEN = 10;

export type Results = AgentStatus['checks'];

interface Checking {
  /** Whether stored results for the same snapshot may be reused. They can be stale if a check reads ignored files. */
  reuse: boolean;
  /** The total number of characters allowed for the failures' output. */
  room: number;
  /** Whether to run the job's checks too. Default: only in its last task. */
  ofJob?: boolean;
  /** Whether, once the rest pass, to run the checks of the phase's earlier items again. */
  ofEarlierItems?: boolean;
}

/** The results of a task's checks on the workspace as it is. Null if the job has halted. */
export async function resultsOf(
  context: WorkspaceContext,
  task: Task,
  how: Checking,
): Promise<Results | null> {
  const { db, job, agent, workspace, signal, save } = context;
  const { plan } = agent;
  const policy = policyOf(context, task);
  const ofJob = (how.ofJob ?? isLastTask(plan, task)) ? plan.checks : [];
  const scopes = [
    { task: task.number, checks: checksOfTask(plan, task), baseline: task.baseline },
    { task: 0, checks: ofJob, baseline: agent.baseline },
  ].filter(({ checks }) => checks.length > 0);

  const stored = how.reuse ? await checkRunsOf(db, job.id, task.number) : [];
  const fresh = scopes.flatMap((scope) =>
    stored.filter((run) => run.task === scope.task && run.snapshot === agent.snapshot),
  );
  if (fresh.length === scopes.length) return fresh.flatMap((run) => run.results);

  if (!(await isUntouched(context))) return null;
  await keepIgnored(workspace);
  await save((tx) => updateAgent(tx, job.id, { writing: true }));
  const runs: { task: number; found: CheckResult[] }[] = [];
  for (const { task, checks, baseline } of scopes)
    runs.push({ task, found: await runChecks(workspace, { ...policy, checks, baseline }, signal) });
  if (how.ofEarlierItems && runs.every(({ found }) => found.every(({ passed }) => passed)))
    runs.find((run) => run.task === task.number)?.found.push(...(await brokenSince(context, task)));
  const saveSnapshot = await captureSnapshot(context, 'check');

  const failures = runs.flatMap(({ found }) => found).filter(({ passed }) => !passed).length;
  const room = Math.max(300, Math.floor(how.room / Math.max(1, failures)));
  return save(async (tx) => {
    await saveSnapshot(tx);
    const all: Results = [];
    for (const run of runs) {
      const results: Results = [];
      for (const { name, passed, outcome } of run.found) {
        const handle = `c${agent.turns}.${all.length + results.length + 1}`;
        results.push({
          name,
          passed,
          text: passed ? '' : await shortenAndStore(tx, job.id, handle, outcome, room),
        });
      }
      await putCheckRun(tx, { jobId: job.id, task: run.task, snapshot: agent.snapshot, results });
      all.push(...results);
    }
    await verifyByChecks(tx, task, all);
    return all;
  });
}

/** The checks of earlier items that no longer pass. Those that use no item field have just run, so are skipped. */
async function brokenSince(context: WorkspaceContext, task: Task): Promise<CheckResult[]> {
  const { db, agent, workspace, signal } = context;
  const checks = checksOfTask(agent.plan, task).filter((check) => JSON.stringify(check).includes('{{'));
  const broken: CheckResult[] = [];
  for (const earlier of await earlierItems(db, task)) {
    const policy = { ...policyOf(context, task), checks, item: valuesOf(agent.plan, earlier) };
    for (const result of await runChecks(workspace, policy, signal))
      if (!result.passed) broken.push({ ...result, name: `item ${earlier.item}: ${result.name}` });
    if (broken.length >= MOST_BROKEN) break;
  }
  return broken;
}
