import { checkedText } from '../../core/templates/template.js';
import type { StoredBlock } from '../../db/calls/blocks.js';
import type { ShippedRequest } from '../../db/shipments/shipments.js';
import type { BatchRequest } from '../../providers/provider.js';
import type { Window } from '../../schema/calls/window.js';
import type { Task } from '../batch/task.js';
import { BlockStore } from '../calls/block-store.js';
import { batchRequest } from './requests.js';

/** Anthropic takes 100,000 requests or 256 MB, and OpenAI 50,000 or 200 MB. Less is held in memory, and results come sooner. */
export const MOST_REQUESTS = 10_000;
const MOST_BYTES = 32_000_000;

/** Collects a shipment's requests, in both their stored form and the form that is sent. */
export class ShipmentBuilder {
  readonly requests: ShippedRequest[] = [];
  readonly blocks: StoredBlock[] = [];
  readonly body: BatchRequest[] = [];
  /** Whether any request asks the provider to enforce a schema. */
  native = false;
  readonly store = new BlockStore();
  readonly #nonce: string;
  readonly #allowance: number;
  readonly #mostRequests: number;
  #bytes = 0;
  #dollars = 0;

  /** `allowance`: the most that it may cost. */
  constructor(nonce: string, allowance: number, mostRequests = MOST_REQUESTS) {
    this.#mostRequests = Math.min(mostRequests, MOST_REQUESTS);
    this.#nonce = nonce;
    this.#allowance = allowance;
  }

  /** False if the request does not fit. */
  add(window: Window, pack: Task[], worstCase: number): boolean {
    if (this.requests.length === this.#mostRequests || this.#dollars + worstCase > this.#allowance)
      return false;
    const request = batchRequest(this.#nonce, this.requests.length, window);
    const bytes = Buffer.byteLength(JSON.stringify(request));
    if (this.requests.length > 0 && this.#bytes + bytes > MOST_BYTES) return false;

    this.#bytes += bytes;
    this.#dollars += worstCase;
    this.native ||= window.enforcesSchema;
    this.body.push(request);
    this.requests.push({
      window: this.store.hashesOf(window.frame, window.blocks, this.blocks),
      worstCase,
      records: pack.map(({ index, key, question }) => ({
        index,
        key,
        shown: this.store.hashOf(checkedText(question), this.blocks),
      })),
    });
    return true;
  }
}
