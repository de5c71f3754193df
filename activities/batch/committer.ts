import { setImmediate, setTimeout } from 'node:timers/promises';
import type { StoredBlock } from '../../db/blocks.js';
import { type CallEntry, type Commit, type Committed, commit, type StintLease } from '../../db/commit.js';
import { type Db, isOutage } from '../../db/connection.js';
import { hashText } from '../../schema/hash.js';
import type { Window } from '../../schema/window.js';
import type { Purse } from '../limits/purse.js';

/** How long paid answers are held in memory while Postgres is away. */
const PATIENCE = 120_000;

export type Call = Omit<CallEntry, 'number' | 'window'> & { window: Window };

/** What one reply, or one look-up, adds to the ledger. */
export type Entry = Partial<Pick<Commit, 'answers' | 'finishes'>> & { call?: Call };

/** Commits a stint's entries as they arrive. Those that arrive during a commit share the next. */
export class Committer {
  readonly #db: Db;
  readonly #lease: StintLease;
  readonly #purse: Purse;
  readonly #stop: () => void;
  /** The hash of every text that the ledger has, or will have before anything that refers to it. */
  readonly #hashes = new Map<string, Buffer>();
  #open: { commit: Commit; saved: Promise<boolean> } | null = null;
  #last: Promise<boolean> = Promise.resolve(true);
  #commits = 0;
  #calls = 0;

  /** `stop` is called when the stint should make no more calls. */
  constructor(db: Db, lease: StintLease, purse: Purse, stop: () => void) {
    this.#db = db;
    this.#lease = lease;
    this.#purse = purse;
    this.#stop = stop;
  }

  alreadyStored({ text, hash }: StoredBlock): void {
    this.#hashes.set(text, hash);
  }

  /** Resolves once the entry is durable, or with false if the lease has been taken over. */
  save({ call, answers = [], finishes = [] }: Entry): Promise<boolean> {
    this.#open ??= this.#begin();
    const { commit: next, saved } = this.#open;
    if (call !== undefined) {
      const texts = [call.window.frame, ...call.window.blocks.map((block) => block.text)];
      const window = Buffer.concat(texts.map((text) => this.#store(text, next)));
      next.calls.push({ ...call, number: ++this.#calls, window });
    }
    next.answers.push(...answers);
    next.finishes.push(...finishes);
    return saved;
  }

  #store(text: string, next: Commit): Buffer {
    let hash = this.#hashes.get(text);
    if (hash === undefined) {
      hash = hashText(text);
      this.#hashes.set(text, hash);
      next.blocks.push({ hash, text });
    }
    return hash;
  }

  #begin(): { commit: Commit; saved: Promise<boolean> } {
    const next: Commit = { number: ++this.#commits, blocks: [], calls: [], answers: [], finishes: [] };
    this.#last = this.#last.then(async () => {
      // Replies that are already on their sockets join this commit.
      await setImmediate();
      this.#open = null;
      const outcome = await this.#send({ ...next, surplus: this.#purse.surplus() });
      this.#purse.saved(next.calls.reduce((sum, call) => sum + (call.dollars ?? 0), 0));
      if (outcome !== 'saved') this.#stop();
      return outcome !== 'lease-lost';
    });
    return { commit: next, saved: this.#last };
  }

  async #send(next: Commit): Promise<Committed> {
    const giveUpAt = Date.now() + PATIENCE;
    for (;;) {
      try {
        return await commit(this.#db, this.#lease, next);
      } catch (error) {
        // Losing Postgres is an interruption: what was paid for is saved, and a checkpoint precedes the rest.
        this.#stop();
        if (!isOutage(error) || Date.now() > giveUpAt) throw error;
        await setTimeout(200);
      }
    }
  }
}
