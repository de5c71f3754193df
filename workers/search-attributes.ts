import type { Client } from '@temporalio/client';
import type { NativeConnection } from '@temporalio/worker';
import type { Logger } from 'pino';
import { messageOf } from '../core/errors.js';
import { type AttributeName, SEARCH_ATTRIBUTES } from '../schema/temporal/dashboard.js';

const NAMES = Object.keys(SEARCH_ATTRIBUTES) as AttributeName[];
/** The number of each in Temporal's IndexedValueType, and a value that only that type can be compared with. */
const TYPES = {
  KEYWORD: { number: 2, test: 'STARTS_WITH "a"' },
  INT: { number: 3, test: '< 0' },
  DOUBLE: { number: 4, test: '< 0.5' },
  BOOL: { number: 5, test: '= true' },
} as const;
const INVALID_ARGUMENT = 3;
/** Cancelled, deadline exceeded and unavailable: the server has refused nothing. */
const UNANSWERED = [1, 4, 14];
const PATIENCE = 20_000;
const CHECK_EVERY = 60_000;
/** A new attribute takes some seconds to reach every part of a cluster. */
const CHECK_AGAIN_AFTER = 10_000;

/** Registers our search attributes where that is allowed, and knows which of them the namespace has. */
export class SearchAttributes {
  usable: AttributeName[] = [];
  readonly #connection: NativeConnection;
  readonly #temporal: Client;
  readonly #log: Logger;
  #dueAt = 0;
  #warning = '';

  constructor(connection: NativeConnection, temporal: Client, log: Logger) {
    this.#connection = connection;
    this.#temporal = temporal;
    this.#log = log;
  }

  /** To be called now and then, since an administrator may add or remove one at any time. Never throws. */
  async check(): Promise<void> {
    if (Date.now() < this.#dueAt) return;
    this.#dueAt = Date.now() + CHECK_AGAIN_AFTER;
    try {
      this.usable = await this.#find();
      const refusal = await this.#register(this.#missing());
      if (this.#missing().length > 0) this.usable = await this.#find();
      if (refusal !== null) this.#warn(refusal);
      if (refusal !== null || this.#missing().length === 0) this.#dueAt = Date.now() + CHECK_EVERY;
    } catch (error) {
      if (!UNANSWERED.includes(statusOf(error))) this.#warn(messageOf(error));
    }
  }

  #missing(): AttributeName[] {
    return NAMES.filter((name) => !this.usable.includes(name));
  }

  /** By searching, which is allowed where listing them is not, as on Temporal Cloud. */
  async #find(): Promise<AttributeName[]> {
    if (await this.#canSearchBy(NAMES)) return NAMES;
    const found = await Promise.all(NAMES.map((name) => this.#canSearchBy([name])));
    return NAMES.filter((_, at) => found[at]);
  }

  async #canSearchBy(names: AttributeName[]): Promise<boolean> {
    const query = names.map((name) => `${name} ${TYPES[SEARCH_ATTRIBUTES[name]].test}`).join(' AND ');
    try {
      await this.#temporal.withDeadline(Date.now() + PATIENCE, () =>
        this.#temporal.workflowService.countWorkflowExecutions({
          namespace: this.#temporal.options.namespace,
          query,
        }),
      );
      return true;
    } catch (error) {
      if (statusOf(error) === INVALID_ARGUMENT) return false;
      throw error;
    }
  }

  /** One at a time, so that a namespace with no room for some gets the rest. Returns the last refusal. */
  async #register(names: AttributeName[]): Promise<string | null> {
    let refusal: string | null = null;
    for (const name of names) {
      const request = {
        namespace: this.#temporal.options.namespace,
        searchAttributes: { [name]: TYPES[SEARCH_ATTRIBUTES[name]].number },
      };
      await this.#temporal
        .withDeadline(Date.now() + PATIENCE, () =>
          this.#connection.operatorService.addSearchAttributes(request),
        )
        .catch((error: unknown) => {
          if (UNANSWERED.includes(statusOf(error))) throw error;
          refusal = messageOf(error);
        });
    }
    return refusal;
  }

  #warn(error: string): void {
    const missing = this.#missing()
      .map((name) => `${name}=${SEARCH_ATTRIBUTES[name]}`)
      .join(' ');
    if (missing === '' || missing === this.#warning) return;
    this.#warning = missing;
    this.#log.warn(
      { missing, error },
      'Search attributes could not be registered. Jobs run, but the Temporal UI cannot filter by these until an administrator adds them to the namespace.',
    );
  }
}

/** The gRPC status of a failed call. */
function statusOf(error: unknown): number {
  return error instanceof Error && 'code' in error ? Number(error.code) : Number.NaN;
}
