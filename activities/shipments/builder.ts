import { hashText } from '../../core/hash.js';
import { shownText } from '../../core/templates/template.js';
import type { StoredBlock } from '../../db/calls/blocks.js';
import type { ShippedRequest } from '../../db/shipments/shipments.js';
import type { BatchRequest } from '../../providers/anthropic/batches.js';
import type { Window } from '../../schema/calls/window.js';
import type { Task } from '../batch/task.js';
import { batchRequest } from './requests.js';

/** The provider takes 100,000 requests or 256 MB. Less is held in memory, and results come sooner. */
export const MOST_REQUESTS = 10_000;
const MOST_BYTES = 32_000_000;

/** The requests of a shipment that is being made up, as they are stored and as they are sent. */
export class ShipmentBuilder {
  readonly requests: ShippedRequest[] = [];
  readonly blocks: StoredBlock[] = [];
  readonly body: BatchRequest[] = [];
  /** Whether any request asks the provider to enforce a schema. */
  native = false;
  readonly #hashes = new Map<string, Buffer>();
  readonly #nonce: string;
  readonly #allowance: number;
  #bytes = 0;
  #dollars = 0;

  /** `allowance`: the most that it may cost. */
  constructor(nonce: string, allowance: number) {
    this.#nonce = nonce;
    this.#allowance = allowance;
  }

  alreadyStored({ text, hash }: StoredBlock): void {
    this.#hashes.set(text, hash);
  }

  /** False if the request does not fit. */
  add(window: Window, pack: Task[], worstCase: number): boolean {
    if (this.requests.length === MOST_REQUESTS || this.#dollars + worstCase > this.#allowance) return false;
    const request = batchRequest(this.#nonce, this.requests.length, window);
    const bytes = Buffer.byteLength(JSON.stringify(request));
    if (this.requests.length > 0 && this.#bytes + bytes > MOST_BYTES) return false;

    this.#bytes += bytes;
    this.#dollars += worstCase;
    this.native ||= window.frame.includes('"json_schema"');
    this.body.push(request);
    const texts = [window.frame, ...window.blocks.map((block) => block.text)];
    this.requests.push({
      window: Buffer.concat(texts.map((text) => this.#store(text))),
      worstCase,
      records: pack.map(({ index, key, question }) => ({
        index,
        key,
        shown: this.#store(shownText(question)),
      })),
    });
    return true;
  }

  #store(text: string): Buffer {
    let hash = this.#hashes.get(text);
    if (hash === undefined) {
      hash = hashText(text);
      this.#hashes.set(text, hash);
      this.blocks.push({ hash, text });
    }
    return hash;
  }
}
