import type { Caller } from './caller.js';
import { digest } from './digest.js';
import { type ErrorReply, errorBody, errors, invalid, notFound, Rejection } from './errors.js';
import { type Result, record, runCall } from './run-call.js';
import type { State } from './state.js';
import { Waiters } from './waiters.js';

export const DAY_MS = 86_400_000;
const QUEUE_LIMIT = 200_000;
const DEFAULT_DURATION_MS = 50;

export interface BatchEntry {
  custom_id: string;
  params: Record<string, unknown>;
}

/** `run` makes the entry a call, which validation or the script may still fail. The others make no call. */
export type Fate = 'run' | 'errored' | 'expired' | 'canceled';
export type ChooseFate = (entry: BatchEntry, index: number, batch: Batch) => Fate | undefined;

interface BatchResult {
  custom_id: string;
  result: { type: 'succeeded' | 'errored' | 'expired' | 'canceled'; message?: object; error?: object };
}

export interface Batch {
  id: string;
  caller: Caller;
  entries: BatchEntry[];
  status: 'in_progress' | 'canceling' | 'ended';
  /** Epoch milliseconds. */
  createdAt: number;
  canceledAt?: number;
  endedAt?: number;
  /** Empty until the batch ends, and then in a fixed shuffled order. */
  results: BatchResult[];
  /** Why entries failed, by `custom_id`, in the words of the batch's protocol. */
  errors: Map<string, ErrorReply>;
  downloads: number;
  deleted: boolean;
}

function errored(error: ErrorReply = errors.server()): BatchResult['result'] {
  return { type: 'errored', error: errorBody(error, null) };
}

/** A batch has no connection to break, so faults of the connection have no error of their own. */
function errorOf(result: Result): ErrorReply | undefined {
  if (result.kind === 'fault') return result.fault.kind === 'error' ? result.fault : undefined;
  return result.kind === 'answered' ? undefined : result.error;
}

/** Every key sees every batch, as within one workspace. */
export class Batches {
  /** Oldest first, deleted ones included. */
  readonly all: Batch[] = [];
  readonly #endings = new Map<Batch, Promise<void>>();
  readonly #waiters = new Waiters();
  readonly #state: State;

  constructor(state: State) {
    this.#state = state;
  }

  create(prefix: string, entries: BatchEntry[], caller: Caller): Batch {
    const queued = this.all.reduce(
      (sum, batch) => sum + (batch.status === 'ended' ? 0 : batch.entries.length),
      0,
    );
    if (queued + entries.length > QUEUE_LIMIT)
      throw new Rejection(
        errors.rateLimit({ message: `At most ${QUEUE_LIMIT} batch requests may be queued.` }),
      );
    const createdAt = this.#state.now();
    const batch: Batch = {
      id: `${prefix}_${digest(`${this.all.length} ${createdAt}`).slice(0, 24)}`,
      caller,
      entries,
      status: 'in_progress',
      createdAt,
      results: [],
      errors: new Map(),
      downloads: 0,
      deleted: false,
    };
    this.all.push(batch);
    const { batchEndsAfter = DEFAULT_DURATION_MS } = this.#state.options;
    if (batchEndsAfter !== 'never') this.#endAfter(batch, batchEndsAfter);
    this.#waiters.reached(this.all.length);
    return batch;
  }

  /** Newest first. */
  listFor({ protocol }: Caller): Batch[] {
    return this.all
      .filter((batch) => !batch.deleted && batch.caller.protocol.name === protocol.name)
      .reverse();
  }

  find(id: string): Batch {
    return this.all.find((batch) => batch.id === id && !batch.deleted) ?? notFound(`message batch: ${id}`);
  }

  cancel(batch: Batch): void {
    if (batch.status === 'ended') invalid(`Batch ${batch.id} has already ended and cannot be canceled.`);
    if (batch.status === 'canceling') return;
    batch.status = 'canceling';
    batch.canceledAt = this.#state.now();
    this.#endAfter(batch, DEFAULT_DURATION_MS);
  }

  /** The first request to end a batch decides its fate; later ones wait for that one. */
  end(batch: Batch, choose: ChooseFate | undefined = this.#state.options.batchFate): Promise<void> {
    const ending = this.#endings.get(batch) ?? this.#process(batch, choose);
    this.#endings.set(batch, ending);
    return ending;
  }

  expireOverdue(): void {
    for (const batch of this.all)
      if (this.#state.now() >= batch.createdAt + DAY_MS) void this.end(batch, () => 'expired');
  }

  waitFor(count: number): Promise<void> {
    return this.#waiters.until(count, this.all.length);
  }

  #endAfter(batch: Batch, ms: number): void {
    this.#state
      .sleep(ms)
      .then(() => this.end(batch))
      .catch((error: unknown) => this.#state.exceptions.push(error));
  }

  async #process(batch: Batch, choose: ChooseFate | undefined): Promise<void> {
    const results: { order: string; line: BatchResult }[] = [];
    for (const [index, entry] of batch.entries.entries()) {
      const fate = choose?.(entry, index, batch) ?? (batch.status === 'canceling' ? 'canceled' : 'run');
      let result: BatchResult['result'];
      if (fate === 'run') result = await this.#run(batch, entry);
      else result = fate === 'errored' ? errored() : { type: fate };
      results.push({ order: digest(entry.custom_id), line: { custom_id: entry.custom_id, result } });
    }
    batch.results = results.sort((a, b) => (a.order < b.order ? -1 : 1)).map(({ line }) => line);
    batch.status = 'ended';
    batch.endedAt = this.#state.now();
  }

  async #run(batch: Batch, entry: BatchEntry): Promise<BatchResult['result']> {
    const text = JSON.stringify(entry.params);
    const call = this.#state.log.open(batch.caller, text, { id: batch.id, customId: entry.custom_id });
    const result = await runCall(this.#state, call, batch.caller, { text });
    record(this.#state, call, result);
    if (result.kind === 'answered') return { type: 'succeeded', message: result.message };
    const error = errorOf(result);
    if (error) batch.errors.set(entry.custom_id, error);
    return errored(error);
  }
}
