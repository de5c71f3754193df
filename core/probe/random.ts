import { createHash } from 'node:crypto';

const DRAWS_AT_ONCE = 1024;

/** Random numbers determined by the constructor's arguments, so that every worker builds the same trial. */
export class Random {
  readonly #name: string;
  #bytes = Buffer.alloc(0);
  #drawn = 0;

  constructor(...name: (string | number | null)[]) {
    this.#name = JSON.stringify(name);
  }

  /** From 0 up to, but not including, 1. */
  fraction(): number {
    const at = this.#drawn % DRAWS_AT_ONCE;
    if (at === 0) {
      const hash = createHash('shake128', { outputLength: 4 * DRAWS_AT_ONCE });
      this.#bytes = hash.update(`${this.#name} ${this.#drawn}`).digest();
    }
    this.#drawn++;
    return this.#bytes.readUInt32BE(4 * at) / 2 ** 32;
  }

  below(limit: number): number {
    return Math.floor(this.fraction() * limit);
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.below(left.length), 1));
  }
}
