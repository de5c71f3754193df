import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/errors.js';
import type { Child } from './children.js';
import { note } from './logs.js';
import { end, identify } from './processes.js';

const ASK_EVERY_MS = 5000;
/** Silence is counted in questions, so a sleep of the whole machine costs one at most. */
const MOST_UNANSWERED = 6;
const GRACE_MS = 10_000;

/** Resolves when a server has ended. One that runs but answers nothing for half a minute is made to. */
export async function endIfHung(
  name: string,
  child: Child,
  request: NodeJS.Signals,
  answers: (signal: AbortSignal) => Promise<boolean>,
): Promise<void> {
  const self = identify(child.handle.pid ?? 0);
  async function watch(): Promise<void> {
    for (let unanswered = 0; unanswered < MOST_UNANSWERED; ) {
      const answered = answers(AbortSignal.timeout(ASK_EVERY_MS));
      await sleep(ASK_EVERY_MS, null, { ref: false });
      if (child.ending !== null) return;
      unanswered = (await answered) ? 0 : unanswered + 1;
    }
    note(`${name} has stopped answering, and is being restarted`);
    if (self !== null) await end(self, request, GRACE_MS);
  }
  watch().catch((error: unknown) => note(messageOf(error)));
  await child.ended;
}
