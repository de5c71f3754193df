import { setImmediate, setTimeout } from 'node:timers/promises';
import type { TurnRow } from '../../db/agent/stints.js';
import {
  type CallEntry,
  type CallLease,
  type Commit,
  type Committed,
  commit,
} from '../../db/calls/commit.js';
import { type Outline, sharedStart } from '../../db/calls/outlines.js';
import { isOutage } from '../../db/postgres/connection.js';
import type { Db } from '../../db/postgres/query.js';
import type { Window } from '../../schema/calls/window.js';
import type { Reason } from '../../schema/jobs/status.js';
import { diskFullReason } from '../disk/room.js';
import { BlockStore } from './block-store.js';
import type { LeaseBudget } from './budget.js';
import type { Slots } from './slots.js';

/** How long paid answers are held in memory while Postgres is unreachable. */
const TIMEOUT_MS = 120_000;
/** A commit costs about as much as a few calls, whatever it holds. So they are this many milliseconds apart. */
const SPACING = 40;

export type Call = Omit<CallEntry, 'number' | 'window' | 'shared'> & { window: Window };

/** What one reply, or one look-up, adds to the ledger. */
export type Entry = Partial<Pick<Commit, 'answers' | 'finishes'>> & {
  call?: Call;
  turn?: Omit<TurnRow, 'call'>;
};

interface CommitterParts {
  budget: LeaseBudget;
  slots: Pick<Slots, 'limit' | 'spare'>;
  /** Called when the stint should make no more calls. */
  stop(): void;
  /** Says in the job's status why a commit is held up. */
  wait(reason: Reason): Promise<unknown>;
  /** Asked after each commit that fails a record. True if the job has paused over its failures. */
  isFailing?(): Promise<boolean>;
}

/** Commits a stint's entries as they arrive. Those that arrive during a commit, or just after, share the next. */
export class Committer {
  readonly #db: Db;
  readonly #lease: CallLease;
  readonly #parts: CommitterParts;
  readonly blocks = new BlockStore();
  #open: { commit: Commit; saved: Promise<boolean> } | null = null;
  #last: Promise<boolean> = Promise.resolve(true);
  #before: Outline | undefined;
  #commits = 0;
  #calls = 0;
  #entries = 0;
  #isModelFast = false;
  #sentAt = Number.NEGATIVE_INFINITY;
  #commitNow = (): void => {};

  constructor(db: Db, lease: CallLease, parts: CommitterParts) {
    this.#db = db;
    this.#lease = lease;
    this.#parts = parts;
  }

  /** Sets the window of the agent's previous turn, so that the prefix shared with it is not stored again. */
  follows(before: Outline): void {
    this.#before = before;
  }

  /** Resolves once the entry is durable, or with false if the lease has been taken over. */
  save({ call, turn, answers = [], finishes = [] }: Entry): Promise<boolean> {
    this.#open ??= this.#begin();
    const { commit: next, saved } = this.#open;
    if (call !== undefined) {
      this.#isModelFast = call.milliseconds < 1.5 * SPACING;
      const { frame, blocks } = call.window;
      const shared = this.#before && sharedStart(this.#before, call.window);
      const window = this.blocks.hashesOf(
        frame.slice(shared?.frame),
        blocks.slice(shared?.blocks),
        next.blocks,
      );
      next.calls.push({ ...call, number: ++this.#calls, window, shared });
    }
    if (turn !== undefined) next.turn = { ...turn, call: this.#calls };
    next.answers.push(...answers);
    next.finishes.push(...finishes);
    if (++this.#entries >= this.#eagerAt()) this.#commitNow();
    return saved;
  }

  /**
   * The number of entries that triggers a commit at once, since new calls would soon be blocked by them. If the model is
   * so fast that the worker is the limit, it is better to make few commits, while half of the slots wait for each.
   */
  #eagerAt(): number {
    const { limit, spare } = this.#parts.slots;
    return (this.#isModelFast ? limit : spare) / 2;
  }

  #begin(): { commit: Commit; saved: Promise<boolean> } {
    const next: Commit = { number: ++this.#commits, blocks: [], calls: [], answers: [], finishes: [] };
    this.#last = this.#last.then(async () => {
      await this.#gather();
      this.#open = null;
      this.#entries = 0;
      this.#sentAt = performance.now();
      const { budget, stop, isFailing } = this.#parts;
      const outcome = await this.#send({ ...next, surplus: budget.surplus() });
      budget.saved(next.calls.reduce((sum, call) => sum + (call.dollars ?? 0), 0));
      const failed = next.finishes.some((finish) => 'error' in finish);
      if (outcome !== 'saved' || (failed && (await isFailing?.().catch(ignoreOutage)))) stop();
      return outcome !== 'lease-lost';
    });
    return { commit: next, saved: this.#last };
  }

  async #gather(): Promise<void> {
    const left = this.#sentAt + SPACING - performance.now();
    if (left > 0 && this.#entries < this.#eagerAt()) {
      await new Promise<void>((resolve) => {
        this.#commitNow = resolve;
        void setTimeout(left).then(resolve);
      });
    }
    // Replies that are already on their sockets join this commit.
    await setImmediate();
  }

  async #send(next: Commit): Promise<Committed> {
    const giveUpAt = Date.now() + TIMEOUT_MS;
    for (;;) {
      try {
        return await commit(this.#db, this.#lease, next);
      } catch (error) {
        // Losing Postgres is an interruption: what was paid for is saved, and a checkpoint precedes the rest.
        this.#parts.stop();
        // A full disk is retried for ever: a later stint would pay for the same answers and lose them too.
        const full = diskFullReason(error);
        if (full !== null) await this.#parts.wait(full).catch(() => {});
        else if (!isOutage(error) || Date.now() > giveUpAt) throw error;
        await setTimeout(full === null ? 200 : 1000);
      }
    }
  }
}

/** The next commit meets the outage too, and deals with it. */
function ignoreOutage(error: unknown): false {
  if (!isOutage(error)) throw error;
  return false;
}
