import { setTimeout } from 'node:timers/promises';

const DOUBLE_EVERY = 200;

/**
 * Rate limits are unknown until the first reply. Until then calls are released in doubling groups: one, two, four. The
 * first reply releases the rest.
 */
export class SlowStart {
  /** The account's id from the API's headers. It is never derived from the key. */
  organisation: string | null = null;
  #silent = true;
  #calls = 0;
  #startedAt = 0;
  #announce = (): void => {};
  readonly #heard = new Promise<void>((resolve) => {
    this.#announce = resolve;
  });

  async turn(): Promise<void> {
    if (!this.#silent) return;
    if (this.#calls === 0) this.#startedAt = performance.now();
    const wait = this.#startedAt + DOUBLE_EVERY * Math.floor(Math.log2(++this.#calls)) - performance.now();
    if (wait > 0) await Promise.race([this.#heard, setTimeout(wait)]);
  }

  heard(organisation: string | null): void {
    this.organisation = organisation ?? this.organisation;
    this.#silent = false;
    this.#announce();
  }
}
