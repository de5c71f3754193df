import { codeOf, messageOf, type StintError, serviceError } from '../../core/errors.js';
import { type Context, endChildren, ownChildren } from './children.js';
import type { KeyOffer, StackInfo } from './control.js';
import { faultOf, type Keeper } from './keeper.js';
import { logOf, note } from './logs.js';
import { checkSameServices } from './mismatch.js';
import { until } from './processes.js';
import { endOrphans, type Services, startServices } from './services.js';
import { idleLimitMs, type Named, namedIn } from './settings.js';
import { Seat } from './worker.js';

export const TICK_MS = 250;
const TITLES = {
  supervisor: 'the supervisor',
  postgres: 'Postgres',
  temporal: 'Temporal',
  worker: 'the worker',
};
const PORT_TRIES = 5;
const READY_MS = 120_000;
/** A supervisor starts nothing until it is asked, so that the command that launched it hears any failure. */
const UNASKED_MS = 30_000;

export class Supervisor {
  /** Resolves when every child has ended. */
  readonly stopped: Promise<void>;
  readonly #home: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #seat: Seat;
  readonly #callers = new Set<(line: string) => void>();
  #phase: 'unasked' | 'starting' | 'running' | 'stopping' = 'unasked';
  #attempt = new AbortController();
  #services: Services | null = null;
  /** Why the first start failed. */
  #failure: StintError | null = null;
  #idleMs = 0;
  #onStopped = (): void => {};

  constructor(home: string, env: NodeJS.ProcessEnv, workerEntry: string) {
    this.#home = home;
    this.#env = env;
    this.#seat = new Seat(workerEntry);
    this.stopped = new Promise((resolve) => {
      this.#onStopped = resolve;
    });
  }

  find(): StackInfo | null {
    return this.#phase === 'stopping' ? null : (this.#services?.info() ?? null);
  }

  /** Null when the supervisor is stopping: the caller then waits for its end, and launches another. */
  async ensure(
    named: Named,
    key: KeyOffer | undefined,
    progress: (line: string) => void,
  ): Promise<StackInfo | null> {
    if (this.#phase === 'stopping') return null;
    checkSameServices(this.#home, named, namedIn(this.#env), this.find());
    if (key) this.#seat.offer(key);
    this.#callers.add(progress);
    try {
      if (this.#phase === 'unasked') void this.#start();
      return await this.#whenReady(progress);
    } finally {
      this.#callers.delete(progress);
      this.#idleMs = 0;
    }
  }

  /** Idleness is counted in ticks, so time in which the machine slept does not count. */
  tick(): void {
    const idle = this.#phase === 'unasked' || (this.#phase === 'running' && this.#seat.idle);
    this.#idleMs = idle && this.#callers.size === 0 ? this.#idleMs + TICK_MS : 0;
    if (this.#idleMs >= (this.#phase === 'unasked' ? UNASKED_MS : idleLimitMs(this.#env))) this.stop('idle');
  }

  stop(reason: string): void {
    if (this.#phase === 'stopping') return;
    this.#phase = 'stopping';
    note(`stopping: ${reason}`);
    this.#endAttempt()
      .catch((error: unknown) => note(messageOf(error)))
      .then(this.#onStopped);
  }

  async #endAttempt(): Promise<void> {
    this.#attempt.abort();
    this.#services = null;
    await endChildren(ownChildren());
  }

  /** Until the stack has been ready once its addresses may change, and a fault stops all of it. */
  async #start(): Promise<void> {
    this.#phase = 'starting';
    for (let tries = 1; this.#phase === 'starting'; tries++) {
      this.#attempt = new AbortController();
      try {
        await this.#tryStart(this.#attempt.signal);
      } catch (error) {
        if (this.#phase !== 'starting') return;
        if (codeOf(error) === 'port-taken' && tries < PORT_TRIES) {
          await this.#endAttempt();
          continue;
        }
        const reported = this.#services?.keepers.find(({ fault }) => fault === error)?.fault;
        this.#failure = reported ?? faultOf(error, this.#home, 'supervisor');
        this.stop(this.#failure.message);
      }
    }
  }

  async #tryStart(signal: AbortSignal): Promise<void> {
    const progress = (line: string): void => {
      note(line);
      for (const caller of this.#callers) caller(line);
    };
    const context: Context = { home: this.#home, env: this.#env, signal, progress };
    await endOrphans(context);
    const services = await startServices(context, this.#seat);
    this.#services = services;
    await until(() => {
      signal.throwIfAborted();
      for (const { fault } of services.keepers) if (fault) throw fault;
      return services.keepers.every(isUp);
    });
    signal.throwIfAborted();
    this.#phase = 'running';
  }

  async #whenReady(progress: (line: string) => void): Promise<StackInfo | null> {
    const keepers = (): Keeper[] => this.#services?.keepers ?? [];
    // A fault from before this call may have been cured, so only that of a fresh try counts.
    const stale = new Set(keepers().map(({ fault }) => fault));
    if (this.#phase === 'running') {
      for (const keeper of keepers().filter((each) => !isUp(each))) {
        progress(`Waiting for ${TITLES[keeper.name]} to restart`);
        keeper.hurry();
      }
    }
    // Fetching a program takes as long as it takes.
    await until(() => this.#services !== null || this.#phase === 'stopping');
    const settled = await until(() => {
      if (this.#phase !== 'running') return this.#phase === 'stopping';
      for (const { fault } of keepers()) if (fault && !stale.has(fault)) throw fault;
      return keepers().every(isUp) && this.#seat.hasEveryKey;
    }, READY_MS);
    if (this.#failure) {
      await this.stopped;
      throw this.#failure;
    }
    if (settled) return this.find();
    const late = keepers().find((keeper) => !isUp(keeper))?.name ?? 'worker';
    throw serviceError(
      'stack-not-ready',
      `Stint has waited ${READY_MS / 60_000} minutes for ${TITLES[late]}.`,
      `Try again, or run \`stint down\` first. The log is ${logOf(this.#home, late)}.`,
    );
  }
}

function isUp({ pid }: Keeper): boolean {
  return pid !== null;
}
