import { setTimeout } from 'node:timers/promises';

const DOUBLE_EVERY = 200;

/**
 * What a worker knows of a model's account before the shared allowance can help. The limits are unknown until
 * the first reply, so until then one call goes, then two, then four; the first reply lets the rest go.
 */
export class SlowStart {
  /** As the API names it. Nothing here is derived from the key. */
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
