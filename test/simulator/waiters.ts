/** Promises that resolve when a growing count reaches their target. */
export class Waiters {
  #waiting: { target: number; resolve: () => void }[] = [];

  async until(target: number, current: number): Promise<void> {
    if (current < target) await new Promise<void>((resolve) => this.#waiting.push({ target, resolve }));
  }

  reached(count: number): void {
    if (this.#waiting.length === 0) return;
    for (const waiter of this.#waiting) if (waiter.target <= count) waiter.resolve();
    this.#waiting = this.#waiting.filter((waiter) => waiter.target > count);
  }
}
