/** How many calls each stint keeps ready to take a slot. */
const READY = 8;

interface Waiter {
  rank: number;
  stop: AbortSignal;
  wake(admitted: boolean): void;
}

/**
 * Admits one job's calls on one worker, lowest record first so that publishing keeps moving.
 *
 * A call's slot is free as soon as its reply arrives, before it is committed. Calls that are in flight or awaiting
 * commit, which are all that a crash can lose, exceed the limit by at most a tenth.
 */
export class Slots {
  #limit = 0;
  #expiresAt = 0;
  #inFlight = 0;
  #unsaved = 0;
  #waiters: Waiter[] = [];
  readonly #feeders = new Map<AbortSignal, () => void>();

  get limit(): number {
    return this.#limit;
  }

  /** How many replies can await their commit without holding up a call. */
  get spare(): number {
    return Math.floor(this.#limit / 10);
  }

  /** The most that may be in flight until the limit next changes. */
  get inUse(): number {
    return Math.max(this.#limit, this.#inFlight);
  }

  get hasExpired(): boolean {
    return Date.now() > this.#expiresAt;
  }

  /** Nothing is admitted after `expiresAt`, so a worker that was frozen makes no call on waking. */
  setLimit(limit: number, expiresAt: number): void {
    this.#limit = limit;
    this.#expiresAt = expiresAt;
    this.#admit();
  }

  /** Resolves once the stint that `stop` belongs to should get another call ready, or has been dismissed. */
  async untilQueueIsLow(stop: AbortSignal): Promise<void> {
    if (!this.#isLow(stop)) await new Promise<void>((wake) => this.#feeders.set(stop, wake));
  }

  /** False if the waiter is dismissed. After true, call `releaseSlot` and then `saved`, once each. */
  acquire(rank: number, stop: AbortSignal): Promise<boolean> {
    if (stop.aborted) return Promise.resolve(false);
    return new Promise((wake) => {
      const before = this.#waiters.findLastIndex((waiter) => waiter.rank <= rank);
      this.#waiters.splice(before + 1, 0, { rank, stop, wake });
      this.#admit();
    });
  }

  releaseSlot(): void {
    this.#inFlight--;
    this.#admit();
  }

  saved(): void {
    this.#unsaved--;
    this.#admit();
  }

  dismiss(stop: AbortSignal): void {
    for (const waiter of this.#waiters) if (waiter.stop === stop) waiter.wake(false);
    this.#waiters = this.#waiters.filter((waiter) => waiter.stop !== stop);
    this.#feed(stop);
  }

  #isLow(stop: AbortSignal): boolean {
    return this.#waiters.reduce((ready, waiter) => ready + Number(waiter.stop === stop), 0) < READY;
  }

  #feed(stop: AbortSignal): void {
    const wake = this.#feeders.get(stop);
    if (wake === undefined || !this.#isLow(stop)) return;
    this.#feeders.delete(stop);
    wake();
  }

  #admit(): void {
    if (this.hasExpired) return;
    while (this.#inFlight < this.#limit && this.#unsaved < this.#limit + this.spare) {
      const waiter = this.#waiters.shift();
      if (waiter === undefined) return;
      this.#inFlight++;
      this.#unsaved++;
      waiter.wake(true);
      this.#feed(waiter.stop);
    }
  }
}
