import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/errors.js';
import type { Child } from './children.js';
import { log } from './logs.js';
import { end, identify } from './processes.js';

const PING_EVERY_MS = 5000;
/** Missed pings are counted, and not time, so suspending the machine costs at most one. */
const MOST_UNANSWERED = 6;
const GRACE_MS = 10_000;

/** Resolves when a server has ended. A server that answers no ping for half a minute is stopped. */
export async function endIfHung(
  name: string,
  child: Child,
  stopSignal: NodeJS.Signals,
  ping: (signal: AbortSignal) => Promise<boolean>,
): Promise<void> {
  const self = identify(child.handle.pid ?? 0);
  async function watch(): Promise<void> {
    for (let unanswered = 0; unanswered < MOST_UNANSWERED; ) {
      const answered = ping(AbortSignal.timeout(PING_EVERY_MS));
      await sleep(PING_EVERY_MS, null, { ref: false });
      if (child.ending !== null) return;
      unanswered = (await answered) ? 0 : unanswered + 1;
    }
    log(`${name} has stopped answering, and is being restarted`);
    if (self !== null) await end(self, stopSignal, GRACE_MS);
  }
  watch().catch((error: unknown) => log(messageOf(error)));
  await child.ended;
}
