import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readIfPresent } from '../../activities/os/processes.js';
import { endpointId } from '../../core/endpoint.js';
import { StintError } from '../../core/errors.js';
import type { Access } from '../../schema/calls/endpoint.js';
import { YOUNG_HEAP } from '../heap.js';
import type { FromWorker, ToWorker } from '../protocol.js';
import { type Child, type Context, describeExit, startChild } from './children.js';
import type { KeyOffer } from './control.js';
import { writePrivateFile } from './home.js';
import { until } from './processes.js';

const FROZEN_SECONDS = 15;
const FROZEN_STARTING_SECONDS = 60;

/** Starts the home's workers one after another, and holds the keys that each is given. */
export class WorkerRunner {
  /** Whether the present worker's last heartbeat said that it has nothing to do. */
  idle = false;
  readonly #entry: string;
  readonly #keys = new Map<string, Access>();
  /** Counts changes of the keys. `#confirmed` is the last that the present worker has. */
  #ticket = 0;
  #confirmed = 0;
  /** The present worker, once it has been sent `start`. */
  #current: Child | null = null;

  constructor(entry: string) {
    this.#entry = entry;
  }

  get hasEveryKey(): boolean {
    return this.#confirmed === this.#ticket;
  }

  offer({ values, replace }: KeyOffer): void {
    for (const offered of values) {
      const held = this.#keys.get(endpointId(offered));
      // A caller who has only a proxy leaves the worker its credentials.
      const key = { ...offered, credentials: offered.credentials ?? held?.credentials ?? null };
      if (isDeepStrictEqual(held, key) || (held?.credentials && !replace)) continue;
      this.#keys.set(endpointId(key), key);
      this.send({ type: 'key', ticket: ++this.#ticket, key });
    }
  }

  /** A message is dropped if no worker runs. That is safe: the next one starts with every key, and checks every job. */
  send(message: ToWorker): void {
    this.#current?.handle.send(message, () => {});
  }

  /**
   * Runs one worker until it ends. It loads its code while the servers start, but is sent `start` only once
   * `servers` resolves, so that it never talks to another program that took a server's port.
   */
  async runOnce(
    context: Context,
    env: NodeJS.ProcessEnv,
    servers: () => Promise<void>,
    up: (pid: number) => void,
  ): Promise<never> {
    const child = startChild(context, 'worker', [process.execPath, YOUNG_HEAP, this.#entry], env);
    const state: WorkerState = { ready: false, silentSeconds: 0, fatal: null };
    const listen = (message: FromWorker): void => {
      state.silentSeconds = 0;
      if (message.type === 'beat') this.idle = !message.busy;
      if (message.type === 'key-set') this.#confirmed = Math.max(this.#confirmed, message.ticket);
      if (message.type === 'fatal')
        state.fatal = new StintError(message.kind, message.code, message.message, message.remedy);
      if (message.type === 'ready' && !state.ready && child.handle.pid) {
        state.ready = true;
        up(child.handle.pid);
      }
    };
    child.handle.on('message', listen);
    try {
      await Promise.race([servers(), child.ended]);
      if (child.ending === null) {
        this.#sendStart(child, context.home);
        await endedOrFrozen(child, state);
      }
      if (child.ending === null) {
        // Never SIGKILL: whoever froze it may continue it, and it then drains and exits.
        child.handle.kill('SIGTERM');
        throw state.fatal ?? new Error(`The worker (pid ${child.handle.pid}) has stopped answering.`);
      }
      // Its last message may still be in the channel.
      await until(() => !child.handle.connected, 500);
      throw state.fatal ?? new Error(describeExit('The worker', child));
    } finally {
      // A worker that was never sent `start` has nothing to drain.
      if (this.#current !== child) child.handle.kill('SIGKILL');
      child.handle.off('message', listen);
      if (this.#current === child) this.#current = null;
      this.idle = false;
    }
  }

  #sendStart(child: Child, home: string): void {
    const file = join(home, 'seat');
    const known = readIfPresent(file)?.trim();
    const seat = known || randomUUID();
    if (!known) writePrivateFile(file, seat);
    this.#current = child;
    this.#confirmed = this.#ticket;
    this.send({ type: 'start', seat, keys: [...this.#keys.values()] });
  }
}

interface WorkerState {
  ready: boolean;
  silentSeconds: number;
  fatal: StintError | null;
}

/** Silence is counted in ticks of our own timer, so suspending the machine adds one second at most. */
function endedOrFrozen(child: Child, state: WorkerState): Promise<void> {
  let watch: NodeJS.Timeout;
  const frozen = new Promise<void>((resolve) => {
    watch = setInterval(() => {
      const limit = state.fatal ? 1 : state.ready ? FROZEN_SECONDS : FROZEN_STARTING_SECONDS;
      if (++state.silentSeconds > limit) resolve();
    }, 1000);
  });
  return Promise.race([child.ended, frozen]).finally(() => clearInterval(watch));
}
