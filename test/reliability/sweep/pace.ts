import type { Worker } from '../rig/worker.js';

/**
 * Orders a trial's model, stints and publisher by what has happened and not by the clock, so that every run
 * of a scenario is the same up to its first fault. After that nothing is held back.
 */
export class Pace {
  #isOver = false;
  #naps = 0;
  #wokenFrom = 0;
  #wake = () => {};
  #stirred = Promise.resolve();

  constructor() {
    this.stir();
  }

  /** Has each waiter look again. */
  stir(): void {
    this.#wake();
    this.#stirred = new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  end(): void {
    this.#isOver = true;
    this.stir();
  }

  async until(condition: () => boolean | Promise<boolean>): Promise<void> {
    while (!this.#isOver) {
      const stirred = this.#stirred;
      if (await condition()) return;
      await stirred;
    }
  }

  /** The publisher sleeps until its stints have ended, or a page is asked for. */
  nap(worker: Worker, sleep: () => Promise<unknown>): Promise<unknown> {
    const nap = ++this.#naps;
    this.stir();
    const woken = this.until(() => this.#wokenFrom >= nap).then(() => this.#isOver && sleep());
    return Promise.race([worker.idle('stint'), woken]);
  }

  /** Resolves once the publisher has written what is finished so far, and sleeps again. */
  publishPage(): Promise<void> {
    const nap = this.#naps;
    this.#wokenFrom = nap;
    this.stir();
    return this.until(() => this.#naps > nap);
  }
}
