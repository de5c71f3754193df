import { endpointId } from '../../core/endpoint.js';
import { proxyVariables } from '../../core/environment/proxy.js';
import { extractiveModel } from '../../providers/extractive.js';
import { DEFAULT_PROVIDER, providerOf } from '../../providers/index.js';
import type { Connection } from '../../providers/provider.js';
import type { Access, Target } from '../../schema/calls/endpoint.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Model } from '../../schema/calls/reply.js';

/** A worker's credentials. Each set lives in memory, inside a client that can reach only its own endpoint. */
export class Endpoints {
  readonly #access = new Map<string, Access>();
  readonly #connections = new Map<string, Promise<Connection>>([
    [BUILTIN_ENDPOINT, Promise.resolve({ send: extractiveModel })],
  ]);
  readonly #observe: (model: Model) => Model;

  constructor(all: Access[], observe = (model: Model): Model => model) {
    this.#observe = observe;
    for (const access of all) this.set(access);
  }

  set(access: Access): void {
    this.#access.set(endpointId(access), access);
    this.#connections.delete(endpointId(access));
    // Loading its SDK now saves the first job the wait. The other SDKs are large, and load only when used.
    if (access.provider === DEFAULT_PROVIDER) this.connection(access).catch(() => {});
  }

  hasKey(target: Target): boolean {
    return Boolean(this.#access.get(endpointId(target))?.credentials);
  }

  withKeys(): string[] {
    return [...this.#access.values()].filter((access) => this.hasKey(access)).map(endpointId);
  }

  connection(target: Target): Promise<Connection> {
    const id = endpointId(target);
    const connection = this.#connections.get(id) ?? this.#connect(target);
    this.#connections.set(id, connection);
    return connection;
  }

  /** The connection is looked up for each call, so that a corrected key takes effect at once. */
  model(target: Target): Model {
    return this.#observe(async (window, seconds) => (await this.connection(target)).send(window, seconds));
  }

  async #connect({ provider, endpoint }: Target): Promise<Connection> {
    const access = this.#access.get(endpointId({ provider, endpoint }));
    return providerOf({ provider }).connect(
      access ?? { provider, endpoint, credentials: null, proxy: proxyVariables(process.env) },
    );
  }
}
