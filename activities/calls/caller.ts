import { setTimeout } from 'node:timers/promises';
import { outcomeOf, usageOf } from '../../core/answers/stop-reasons.js';
import { endpointId } from '../../core/endpoint.js';
import { pingPrompt } from '../../core/windows/batch.js';
import { encode } from '../../providers/index.js';
import type { Target } from '../../schema/calls/endpoint.js';
import type { Outcome } from '../../schema/calls/reply.js';
import { type Model, NO_USAGE, type Reply } from '../../schema/calls/reply.js';
import type { Window } from '../../schema/calls/window.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { ActiveJob } from './active-job.js';
import type { LeaseBudget } from './budget.js';
import type { Call, Committer, Entry } from './committer.js';
import { LONGEST_WAIT } from './health.js';
import type { Permit } from './limits/pacer.js';

const MOST_STRIKES = 6;

/** How much a fault counts against its record, provided that other calls succeed meanwhile. */
function strikesFor(reply: Reply): number {
  if (reply.kind === 'busy') return reply.fromGateway ? 0.75 : 0;
  return reply.kind === 'late' ? 3 : reply.kind === 'broken' ? 1 : 0;
}

/** `call` is absent when the rate limiter rejects a request without sending it. */
interface Sent {
  reply: Reply;
  call?: Call;
}

interface CallerParts {
  activeJob: ActiveJob;
  committer: Committer;
  budget: LeaseBudget;
  target: Target;
  model: Model;
  stop: AbortSignal;
  pause(reason: Reason): Promise<void>;
}

/** Sends, retries and commits every call of a stint. No other layer retries a call. */
export class Caller {
  readonly #parts: CallerParts;

  constructor(parts: CallerParts) {
    this.#parts = parts;
  }

  /** Waits until it is time to get another call ready. False if the stint has stopped. */
  async wantsMore(): Promise<boolean> {
    const { activeJob, stop } = this.#parts;
    await activeJob.slots.untilQueueIsLow(stop);
    return !stop.aborted;
  }

  /**
   * Calls the model for these records, and commits the call together with what `judge` makes of it.
   * Null if the stint stopped first, in which case the records are left for a later one.
   */
  async ask<Verdict extends Entry>(
    window: Window,
    indexes: number[],
    judge: (outcome: Outcome) => Verdict | Promise<Verdict>,
  ): Promise<Verdict | null> {
    const { activeJob, committer, stop } = this.#parts;
    activeJob.expect(window);
    if (!(await activeJob.slots.acquire(indexes[0] ?? 0, stop))) return null;
    try {
      const ended = await this.#callWithRetries(window, indexes).finally(() => activeJob.slots.releaseSlot());
      if (ended === null) return null;
      let verdict: Verdict;
      try {
        verdict = await judge(ended.outcome);
      } catch (error) {
        // The call has been paid for all the same.
        await committer.save({ call: ended.call });
        throw error;
      }
      return (await committer.save({ ...verdict, call: ended.call })) ? verdict : null;
    } finally {
      activeJob.slots.saved();
    }
  }

  /** Keeps its slot while it backs off, so that a struggling endpoint sees fewer calls. */
  async #callWithRetries(
    window: Window,
    indexes: number[],
  ): Promise<{ outcome: Outcome; call?: Call } | null> {
    const { activeJob, committer, stop, pause } = this.#parts;
    let strikes = 0;
    // The timeout grows with the output limit, which is higher for a pack than for one answer.
    const deadline = activeJob.limits.timeout * Math.max(1, window.maxTokens / activeJob.limits.maxTokens);
    const ping = (): Promise<Reply | undefined> => this.#ping(window.model);
    let seconds = deadline;
    for (let attempt = 0; !stop.aborted; attempt++) {
      seconds = Math.max(seconds, activeJob.health.minimumTimeout);
      const sent = await this.#send(window, indexes, seconds);
      if (sent === null) return null;
      const { reply, call } = sent;
      if (reply.kind === 'completion') return { outcome: reply, call };
      // If successful calls take nearly as long, this one probably timed out in the server's queue, so the record is
      // not blamed.
      const wasQueued = reply.kind === 'late' && activeJob.health.minimumTimeout > seconds;
      const suspect = strikesFor(reply) > 0 && !wasQueued;
      const mark = activeJob.health.mark(window.model);
      if (reply.kind === 'blocked') {
        // A firewall may answer 403 because of one record's text. If a ping succeeds, only that record fails.
        const isOwnFault = reply.reason.code === 'forbidden' && (await ping())?.kind === 'completion';
        if (isOwnFault)
          return { outcome: { kind: 'failure', message: 'the endpoint forbids this request (403)' }, call };
        await pause(reply.reason);
      } else if (attempt > 0 && activeJob.health.isIntercepted) {
        await pause(intercepted(this.#parts.target.endpoint));
      } else if (
        isUnexplained(sent) &&
        (await activeJob.health.rejectsAll(window.model, ping, reply.message))
      ) {
        await pause(rejectsAll(reply.message));
      } else if (reply.kind === 'rejected' || (suspect && strikes >= MOST_STRIKES)) {
        const remedy = reply.kind === 'late' ? '; raise --timeout' : '';
        const cause = reply.kind === 'rejected' ? reply.cause : undefined;
        return { outcome: { kind: 'failure', message: reply.message + remedy, cause }, call };
      }

      await committer.save({ call });
      await backOff(reply, attempt, stop);
      if (suspect && !stop.aborted) {
        // A first fault is too common to be worth a ping.
        const works = attempt === 0 || (await activeJob.health.answersSince(window.model, mark, ping));
        strikes = works ? strikes + strikesFor(reply) : 0;
        if (reply.kind === 'late') seconds = Math.min(2 * seconds, 4 * deadline);
      }
    }
    return null;
  }

  /** The reply to a request that has nothing of the record in it. */
  async #ping(model: string): Promise<Reply | undefined> {
    const { activeJob, committer, target } = this.#parts;
    const sent = await this.#send(encode(target, pingPrompt(model)), [], activeJob.limits.timeout);
    if (sent !== null) await committer.save({ call: sent.call });
    return sent?.reply;
  }

  async #send(window: Window, indexes: number[], seconds: number): Promise<Sent | null> {
    const { activeJob, target, stop } = this.#parts;
    const permit = await activeJob.pacer(endpointId(target), window.model).admit(window, activeJob, stop);
    if (permit === null) return null;
    if (!('settle' in permit)) return { reply: permit };
    return activeJob.underCap(() => this.#sendPermitted(permit, window, indexes, seconds));
  }

  /** The cost is reserved last, so that a takeover does not charge for a call that is still waiting its turn. */
  async #sendPermitted(
    permit: Permit,
    window: Window,
    indexes: number[],
    seconds: number,
  ): Promise<Sent | null> {
    const { activeJob, budget, model, stop } = this.#parts;
    // The process may have been frozen while it waited. If so, wait for the next lease renewal to say whether to go on.
    while (activeJob.slots.hasExpired && !stop.aborted) await setTimeout(100);
    const settle = await budget.take(window);
    if (settle === null) {
      permit.settle(null, 0);
      return null;
    }

    const started = performance.now();
    const received = await model(window, seconds);
    const milliseconds = Math.round(performance.now() - started);
    const charge = settle(received);
    // Implausible usage figures must not affect the rate limiter either.
    const believed =
      received.kind === 'completion' && charge.assumed ? { ...received, usage: NO_USAGE } : received;
    const reply = permit.settle(believed, milliseconds / 1000) ?? believed;
    activeJob.observe(window.model, reply);
    if (reply.kind === 'completion') activeJob.health.answeredIn(milliseconds / 1000);
    return {
      reply,
      call: { window, indexes, outcome: outcomeOf(reply), usage: usageOf(reply), ...charge, milliseconds },
    };
  }
}

/** A rejection by the endpoint that does not name the request's length or schema. */
function isUnexplained({ reply, call }: Sent): boolean {
  return reply.kind === 'rejected' && call !== undefined && reply.cause === undefined;
}

function rejectsAll(said: string): Reason {
  return {
    code: 'endpoint-rejects',
    message: `The endpoint rejects every request, even one with no record in it (${said}).`,
    remedy: 'Remove the cause and resume the job, which sends any failed records again.',
  };
}

function intercepted(endpoint: string): Reason {
  return {
    code: 'not-the-api',
    message: `${endpoint} answers HTTP 200 with something other than the API's reply, such as a login page.`,
    remedy:
      'Sign in to the gateway or network, then resume the job. If the address is wrong, run it again with --endpoint.',
  };
}

async function backOff(reply: Reply, attempt: number, stop: AbortSignal): Promise<void> {
  const backoff = Math.min(30, 0.25 * 2 ** attempt) * (0.5 + Math.random() / 2);
  const asked = reply.kind === 'busy' ? Math.min(reply.retryAfter ?? 0, LONGEST_WAIT) : 0;
  await setTimeout(Math.max(backoff, asked) * 1000, undefined, { signal: stop }).catch(() => {});
}
