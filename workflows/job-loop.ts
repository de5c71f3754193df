import {
  ActivityFailure,
  ApplicationFailure,
  allHandlersFinished,
  CancellationScope,
  condition,
  defineSignal,
  isCancellation,
  makeContinueAsNewFunc,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { WAKE_SIGNAL } from '../core/temporal/queues.js';
import type { WorkflowType } from '../schema/temporal/dashboard.js';
import { registerControls, sendControl } from './controls.js';
import { Dashboard } from './dashboard.js';
import { hasOverflowed, isHistoryFull } from './history.js';

/** `rest`: there is nothing to do until the ledger changes. */
export type Ending = 'done' | 'interrupted' | 'rest' | 'end';

export interface Steps {
  jobId: string;
  type: WorkflowType;
  /** `interrupted`: the last step was cut short, or this run of the workflow cannot know. */
  take(interrupted: boolean): Promise<Ending>;
  afterInterruption: boolean;
}

/**
 * A step that waits for days, such as for an offline host, is interrupted before dashboard refreshes fill the history.
 * This allows about four hours of refreshes, since interrupting a long command or rewrite wastes its work.
 */
const STEP_OVERFLOW = 10;
/** How long a finished job's workflow stays open when started from the UI, so that a control can be sent to it. */
const OPENED_BY_HAND_SECONDS = 3600;

/**
 * The loop of every job. The workflow keeps no state of its own: it asks the ledger for the next step and takes it, so
 * it can be lost, reset or terminated and started again. Returns how the job ended, in a line.
 */
export async function runJobLoop(steps: Steps): Promise<string> {
  const { jobId } = steps;
  const dashboard = new Dashboard(jobId);
  let woken = false;
  let byHand = workflowInfo().continuedFromExecutionRunId === undefined;
  function wake(): void {
    woken = true;
    byHand = false;
    dashboard.invalidate();
  }
  setHandler(defineSignal(WAKE_SIGNAL), wake, {
    description: 'Read the ledger again. To pause, resume or repair the job, send an update.',
  });
  registerControls(jobId, steps.type, () => {
    wake();
    return dashboard.refresh();
  });

  let headline = '';
  async function takeStep(interrupted: boolean): Promise<Ending> {
    const ending = await steps.take(interrupted);
    if (ending !== 'rest' && ending !== 'end') return ending;
    const view = await dashboard.refresh();
    headline = view.headline;
    const seconds = Math.max(view.openSeconds, byHand ? OPENED_BY_HAND_SECONDS : 0);
    if (ending === 'rest') await condition(() => false);
    else if (seconds > 0) await sleep(seconds * 1000, { summary: `${headline}; open to controls` });
    return ending;
  }

  try {
    let interrupted = steps.afterInterruption;
    let failures = 0;
    while (!isHistoryFull()) {
      woken = false;
      const scope = new CancellationScope();
      const ending = await scope.run(() =>
        Promise.race([
          takeStep(interrupted).catch((error) => backOff(error, failures)),
          condition(() => woken || hasOverflowed(STEP_OVERFLOW)).then((): Ending => 'interrupted'),
        ]),
      );
      scope.cancel();
      if (ending === 'end') await condition(allHandlersFinished);
      if (ending === 'end' && !woken) return headline;
      interrupted = woken || ending !== 'done';
      // A persistent fault often recurs after a few successful steps, so the count decays instead of resetting.
      failures = ending === 'failed' ? failures + 1 : Math.max(0, failures - 0.25);
    }
    await condition(allHandlersFinished);
    dashboard.retire();
    return await makeContinueAsNewFunc({ memo: workflowInfo().memo })(jobId, interrupted || woken);
  } catch (error) {
    // The worker's periodic sweep then starts another run, which finishes stopping the job.
    if (isCancellation(error)) await CancellationScope.nonCancellable(() => sendControl(jobId, 'cancel'));
    throw error;
  }
}

async function backOff(error: unknown, failures: number): Promise<'failed'> {
  if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
  // Deleting a job ends its workflow, but a wake signal already in flight can start another.
  if (error.cause instanceof ApplicationFailure && error.cause.type === 'no-such-job') throw error;
  if (failures >= 1)
    await sleep(Math.min(30_000, 250 * 2 ** failures), { summary: 'back off after a failed step' });
  return 'failed';
}

export async function wait(seconds: number | null): Promise<Ending> {
  if (seconds === null) return 'rest';
  await sleep(Math.ceil(seconds * 1000), { summary: 'wait' });
  return 'done';
}
