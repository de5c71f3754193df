import { createHash } from 'node:crypto';

/** Choices that follow from a seed. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: number | string) {
    this.#seed = String(seed);
  }

  /** From 0 up to, but not including, `limit`. */
  below(limit: number): number {
    const hash = createHash('sha256')
      .update(`${this.#seed} ${this.#draws++}`)
      .digest();
    return Math.floor((hash.readUIntBE(0, 6) / 2 ** 48) * limit);
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  /** A key, with a likelihood in proportion to its value. */
  weighted<Key extends string>(weights: Partial<Record<Key, number>>): Key {
    return this.pick(Object.entries(weights).flatMap(([key, weight]) => Array(weight).fill(key)));
  }
}
