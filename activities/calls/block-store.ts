import { hashText } from '../../core/hash.js';
import type { StoredRecord } from '../../db/batch/records.js';
import type { StoredBlock } from '../../db/calls/blocks.js';

/** Remembers which texts the ledger has, or will have before anything that refers to them. */
export class BlockStore {
  readonly #hashes = new Map<string, Buffer>();

  alreadyStored({ text, textHash }: Pick<StoredRecord, 'text' | 'textHash'>): void {
    this.#hashes.set(text, textHash);
  }

  /** A text that is new is added to `toStore`. */
  hashOf(text: string, toStore: StoredBlock[]): Buffer {
    let hash = this.#hashes.get(text);
    if (hash === undefined) {
      hash = hashText(text);
      this.#hashes.set(text, hash);
      toStore.push({ hash, text });
    }
    return hash;
  }
}
