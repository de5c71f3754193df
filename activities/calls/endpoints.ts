import { Provider } from '../../providers/anthropic/batches.js';
import { messagesModel } from '../../providers/anthropic/send.js';
import { extractiveModel } from '../../providers/extractive.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Model } from '../../schema/calls/reply.js';

/** A worker's keys. Each lives in memory, inside a client that can reach only its own endpoint. */
export class Endpoints {
  readonly #models = new Map<string, Model>([[BUILTIN_ENDPOINT, extractiveModel]]);
  readonly #keyed = new Set<string>();
  readonly #providers = new Map<string, (model: string) => Provider>();
  readonly #observe: (model: Model) => Model;

  constructor(observe: (model: Model) => Model) {
    this.#observe = observe;
  }

  setKey(endpoint: string, key: string): void {
    this.#models.set(endpoint, messagesModel(endpoint, key));
    this.#keyed.add(endpoint);
    this.#providers.set(endpoint, (model) => new Provider(endpoint, key, model));
  }

  provider(endpoint: string, model: string): Provider {
    return this.#providers.get(endpoint)?.(model) ?? new Provider(endpoint, null, model);
  }

  withKeys(): string[] {
    return [...this.#keyed];
  }

  /** Looked up for each call, so that a corrected key takes effect at once. */
  model(endpoint: string): Model {
    const model = this.#models.get(endpoint) ?? messagesModel(endpoint, null);
    this.#models.set(endpoint, model);
    return this.#observe(model);
  }
}
