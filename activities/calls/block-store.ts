import { hashText } from '../../core/hash.js';
import type { StoredRecord } from '../../db/batch/records.js';
import type { StoredBlock } from '../../db/calls/blocks.js';
import type { Block } from '../../schema/calls/window.js';

/** Remembers which texts the ledger has, or will have before anything that refers to them. */
export class BlockStore {
  readonly #hashes = new Map<string, Buffer>();

  alreadyStored({ text, textHash }: Pick<StoredRecord, 'text' | 'textHash'>): void {
    this.#hashes.set(text, textHash);
  }

  /** A window as it is stored. An attachment's block was stored with its record, and is too large to remember. */
  hashesOf(frame: string, blocks: Block[], toStore: StoredBlock[]): Buffer {
    const hashes = blocks.map(({ origin, text }) =>
      origin === 'attachment' ? hashText(text) : this.hashOf(text, toStore),
    );
    return Buffer.concat([this.hashOf(frame, toStore), ...hashes]);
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
