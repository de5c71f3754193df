/** Jobs that are run for their histories alone, and then deleted. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { mixedRecords, writeRecords } from '../../reliability/jobs.js';
import { isAgent } from '../model.js';
import { about, type Studio } from './studio.js';
import { until } from './until.js';

/** A pause, a killed worker, lost stints, and a run that continues as new in the middle of a round. */
export async function troubledBatch({ stint, path, hold, rests, keep, temporal, sendUpdate }: Studio) {
  writeRecords(path('troubled.jsonl'), mixedRecords('Storm', 300));
  let held = hold(about('Storm'), 4);
  /** Lets the calls in flight land, and holds the next. */
  function holdAgain() {
    const last = held;
    held = hold(about('Storm'), 0);
    last.release();
  }
  const { workflowId } = await stint('run troubled.jsonl --out troubled --concurrency 4 --detach');
  const workflow = temporal.workflow.getHandle(workflowId);
  await held.reached();
  await workflow.executeUpdate('pause');
  held.release();
  await rests('troubled', 'paused');

  holdAgain();
  await sendUpdate(workflowId, 'resume', { budget: 5 });
  await held.reached();
  process.kill((await stint('up')).pids.workers[0], 'SIGKILL');
  holdAgain();
  await held.reached();

  const stints = async () =>
    ((await workflow.fetchHistory()).events ?? []).flatMap(
      ({ activityTaskScheduledEventAttributes: task }) =>
        task?.activityType?.name === 'stint' ? [task.activityId ?? ''] : [],
    );
  // The second loss is followed by a timer.
  for (let losses = 0; losses < 2; losses++) {
    const before = await stints();
    await temporal.activity.fail({ workflowId, activityId: before.at(-1) ?? '' }, new Error('Lost.'));
    await until(async () => {
      holdAgain();
      return (await stints()).length > before.length;
    });
  }

  const { runId, historyLength } = await workflow.describe();
  // A signal that nothing handles is the smallest event.
  await Promise.all(Array.from({ length: 1000 - historyLength }, () => workflow.signal('padding')));
  held.release();
  await until(async () => (await workflow.describe()).runId !== runId);
  await rests('troubled', 'complete');
  await keep('batch-troubled', workflowId);
  await stint('delete troubled --yes');
}

/** Temporal's own Cancel. */
export async function cancelledBatch({ stint, path, hold, keep, rests, temporal }: Studio) {
  writeRecords(path('cancelled.jsonl'), mixedRecords('Anchor', 4));
  const held = hold(about('Anchor'), 1);
  const { workflowId } = await stint('run cancelled.jsonl --out cancelled --detach');
  await held.reached();
  const { runId } = await temporal.workflow.getHandle(workflowId).describe();
  const run = temporal.workflow.getHandle(workflowId, runId);
  await run.cancel();
  await until(async () => (await run.describe()).status.name === 'CANCELLED');
  await keep('batch-cancelled', workflowId, runId);
  held.release();
  await rests('cancelled', 'cancelled');
  await stint('delete cancelled --yes');
}

/** An agent that is paused, halts on a change to its workspace, and finishes. */
export async function troubledAgent({
  stint,
  path,
  hold,
  rests,
  keep,
  keepEnded,
  temporal,
  sendUpdate,
}: Studio) {
  mkdirSync(path('troubled-agent'));
  writeFileSync(path('troubled-agent/README.md'), 'A project.\n');
  const held = hold(isAgent, 2);
  const { workflowId } = await stint('agent job-files/agent-notes.yaml --workspace troubled-agent --detach');
  const workflow = temporal.workflow.getHandle(workflowId);
  await held.reached();
  await workflow.executeUpdate('pause');
  held.release();
  await rests('troubled-agent', 'paused');
  writeFileSync(path('troubled-agent/stray.txt'), 'Not the agent.\n');
  await stint('resume troubled-agent', 3);
  await sendUpdate(workflowId, 'accept');
  await rests('troubled-agent', 'complete');
  await Promise.all([stint('verify troubled-agent'), stint('changes troubled-agent')]);
  await keep('agent-troubled', workflowId);
  await stint('delete troubled-agent --yes');
  await keepEnded('agent-verify', 'verifyWorkspace');
  await keepEnded('agent-changes', 'compareTurns');
  await keepEnded('agent-delete', 'removeSnapshots');
}
