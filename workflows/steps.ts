import {
  ActivityFailure,
  CancellationScope,
  condition,
  defineSignal,
  isCancellation,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { WAKE_SIGNAL } from '../schema/queues.js';

export type Ending = 'done' | 'interrupted' | 'end';

/** `interrupted`: the last step was cut short, or this run of the workflow cannot know. */
type TakeStep = (interrupted: boolean) => Promise<Ending>;

/**
 * The loop of every job. A workflow remembers nothing that matters: it asks the ledger for the next step and
 * takes it, so it can be lost, reset or terminated and started again. Returns null when the job is over, and
 * otherwise, once the history is long, whether the run that continues it starts after an interruption.
 */
export async function takeSteps(
  takeStep: TakeStep,
  afterInterruption: boolean,
  mostEvents = Number.POSITIVE_INFINITY,
): Promise<boolean | null> {
  let woken = false;
  setHandler(defineSignal(WAKE_SIGNAL), () => {
    woken = true;
  });

  let interrupted = afterInterruption;
  let failures = 0;
  while (!workflowInfo().continueAsNewSuggested && workflowInfo().historyLength < mostEvents) {
    woken = false;
    const scope = new CancellationScope();
    const ending = await scope.run(() =>
      Promise.race([
        takeStep(interrupted).catch((error) => backOff(error, failures)),
        condition(() => woken).then((): Ending => 'interrupted'),
      ]),
    );
    scope.cancel();
    if (ending === 'end' && !woken) return null;
    interrupted = woken || ending !== 'done';
    // A lasting fault recurs a few good steps later, so the count fades instead of resetting.
    failures = ending === 'failed' ? failures + 1 : Math.max(0, failures - 0.25);
  }
  return interrupted;
}

async function backOff(error: unknown, failures: number): Promise<'failed'> {
  if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
  if (failures >= 1) await sleep(Math.min(30_000, 250 * 2 ** failures));
  return 'failed';
}

/** Until the workflow is woken, or for `seconds`. */
export async function wait(seconds: number | null): Promise<void> {
  await (seconds === null ? condition(() => false) : sleep(Math.ceil(seconds * 1000)));
}
