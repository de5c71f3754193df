import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { endpointId } from '../../core/endpoint.js';
import { StintError } from '../../core/errors.js';
import type { Access } from '../../schema/calls/endpoint.js';
import { YOUNG_HEAP } from '../heap.js';
import type { FromWorker, ToWorker } from '../protocol.js';
import { type Child, type Context, obituary, startChild } from './children.js';
import type { KeyOffer } from './control.js';
import { readIfPresent, writePrivately } from './home.js';
import { until } from './processes.js';

const FROZEN_SECONDS = 15;
const FROZEN_STARTING_SECONDS = 60;

/** Starts the home's workers one after another, and holds the keys that each is given. */
export class Seat {
  /** Whether the present worker's last beat said that it has nothing to do. */
  idle = false;
  readonly #entry: string;
  readonly #keys = new Map<string, Access>();
  /** Counts changes of the keys. `#confirmed` is the last that the present worker has. */
  #ticket = 0;
  #confirmed = 0;
  /** The present worker, once it has been sent `start`. */
  #seated: Child | null = null;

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

  /** A message that finds no worker is not missed: the next starts with every key, and checks every job. */
  send(message: ToWorker): void {
    this.#seated?.handle.send(message, () => {});
  }

  /**
   * One worker's life. It loads its code while the servers start, but is sent `start` only once
   * `servers` resolves, so that it never talks to a stranger that won the race for a port.
   */
  async live(
    context: Context,
    env: NodeJS.ProcessEnv,
    servers: () => Promise<void>,
    up: (pid: number) => void,
  ): Promise<never> {
    const child = startChild(context, 'worker', [process.execPath, YOUNG_HEAP, this.#entry], env);
    const heard: Heard = { ready: false, silentSeconds: 0, fatal: null };
    const listen = (message: FromWorker): void => {
      heard.silentSeconds = 0;
      if (message.type === 'beat') this.idle = !message.busy;
      if (message.type === 'key-set') this.#confirmed = Math.max(this.#confirmed, message.ticket);
      if (message.type === 'fatal')
        heard.fatal = new StintError(message.kind, message.code, message.message, message.remedy);
      if (message.type === 'ready' && !heard.ready && child.handle.pid) {
        heard.ready = true;
        up(child.handle.pid);
      }
    };
    child.handle.on('message', listen);
    try {
      await Promise.race([servers(), child.ended]);
      if (child.ending === null) {
        this.#seat(child, context.home);
        await endedOrFrozen(child, heard);
      }
      if (child.ending === null) {
        // Never SIGKILL: whoever froze it may continue it, and it then drains and exits.
        child.handle.kill('SIGTERM');
        throw heard.fatal ?? new Error(`The worker (pid ${child.handle.pid}) has stopped answering.`);
      }
      // Its last message may still be in the channel.
      await until(() => !child.handle.connected, 500);
      throw heard.fatal ?? new Error(obituary('The worker', child));
    } finally {
      // A worker that was never sent `start` has nothing to drain.
      if (this.#seated !== child) child.handle.kill('SIGKILL');
      child.handle.off('message', listen);
      if (this.#seated === child) this.#seated = null;
      this.idle = false;
    }
  }

  #seat(child: Child, home: string): void {
    const file = join(home, 'seat');
    const known = readIfPresent(file)?.trim();
    const seat = known || randomUUID();
    if (!known) writePrivately(file, seat);
    this.#seated = child;
    this.#confirmed = this.#ticket;
    this.send({ type: 'start', seat, keys: [...this.#keys.values()] });
  }
}

interface Heard {
  ready: boolean;
  silentSeconds: number;
  fatal: StintError | null;
}

/** Silence is counted in ticks of our own timer, so a sleep of the whole machine adds one second at most. */
function endedOrFrozen(child: Child, heard: Heard): Promise<void> {
  let watch: NodeJS.Timeout;
  const frozen = new Promise<void>((resolve) => {
    watch = setInterval(() => {
      const limit = heard.fatal ? 1 : heard.ready ? FROZEN_SECONDS : FROZEN_STARTING_SECONDS;
      if (++heard.silentSeconds > limit) resolve();
    }, 1000);
  });
  return Promise.race([child.ended, frozen]).finally(() => clearInterval(watch));
}
