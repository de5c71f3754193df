import { codeOf, messageOf, type StintError, serviceError } from '../../core/errors.js';
import { type Context, endChildren, ownChildren } from './children.js';
import type { KeyOffer, StackInfo } from './control.js';
import { log, logOf } from './logs.js';
import { checkSameServices } from './mismatch.js';
import { until } from './processes.js';
import { faultOf, type Restarter } from './restarter.js';
import { endOrphans, type Services, startServices } from './services.js';
import { type ExternalServices, externalServicesIn, idleLimitMs } from './settings.js';
import { WorkerRunner } from './worker.js';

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
const FIRST_REQUEST_MS = 30_000;

export class Supervisor {
  /** Resolves when every child has ended. */
  readonly stopped: Promise<void>;
  readonly #home: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #workerRunner: WorkerRunner;
  readonly #callers = new Set<(line: string) => void>();
  #phase: 'waiting' | 'starting' | 'running' | 'stopping' = 'waiting';
  #attempt = new AbortController();
  #services: Services | null = null;
  /** Why the first start failed. */
  #failure: StintError | null = null;
  #idleMs = 0;
  #onStopped = (): void => {};

  constructor(home: string, env: NodeJS.ProcessEnv, workerEntry: string) {
    this.#home = home;
    this.#env = env;
    this.#workerRunner = new WorkerRunner(workerEntry);
    this.stopped = new Promise((resolve) => {
      this.#onStopped = resolve;
    });
  }

  find(): StackInfo | null {
    return this.#phase === 'stopping' ? null : (this.#services?.info() ?? null);
  }

  /** Null when the supervisor is stopping: the caller then waits for its end, and launches another. */
  async ensure(
    named: ExternalServices,
    key: KeyOffer | undefined,
    progress: (line: string) => void,
  ): Promise<StackInfo | null> {
    if (this.#phase === 'stopping') return null;
    checkSameServices(this.#home, named, externalServicesIn(this.#env), this.find());
    if (key) this.#workerRunner.offer(key);
    this.#callers.add(progress);
    try {
      if (this.#phase === 'waiting') void this.#start();
      return await this.#whenReady(progress);
    } finally {
      this.#callers.delete(progress);
      this.#idleMs = 0;
    }
  }

  /** Idleness is counted in ticks, so time in which the machine slept does not count. */
  tick(): void {
    const idle = this.#phase === 'waiting' || (this.#phase === 'running' && this.#workerRunner.idle);
    this.#idleMs = idle && this.#callers.size === 0 ? this.#idleMs + TICK_MS : 0;
    if (this.#idleMs >= (this.#phase === 'waiting' ? FIRST_REQUEST_MS : idleLimitMs(this.#env)))
      this.stop('idle');
  }

  stop(reason: string): void {
    if (this.#phase === 'stopping') return;
    this.#phase = 'stopping';
    log(`stopping: ${reason}`);
    this.#endAttempt()
      .catch((error: unknown) => log(messageOf(error)))
      .then(this.#onStopped);
  }

  async #endAttempt(): Promise<void> {
    this.#attempt.abort();
    this.#services = null;
    await endChildren(ownChildren());
  }

  /** The first start. It may retry with other ports, and any other fault stops the whole stack. */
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
        const reported = this.#services?.restarters.find(({ fault }) => fault === error)?.fault;
        this.#failure = reported ?? faultOf(error, this.#home, 'supervisor');
        this.stop(this.#failure.message);
      }
    }
  }

  async #tryStart(signal: AbortSignal): Promise<void> {
    const progress = (line: string): void => {
      log(line);
      for (const caller of this.#callers) caller(line);
    };
    const context: Context = { home: this.#home, env: this.#env, signal, progress };
    await endOrphans(context);
    const services = await startServices(context, this.#workerRunner);
    this.#services = services;
    await until(() => {
      signal.throwIfAborted();
      for (const { fault } of services.restarters) if (fault) throw fault;
      return services.restarters.every(isUp);
    });
    signal.throwIfAborted();
    this.#phase = 'running';
  }

  async #whenReady(progress: (line: string) => void): Promise<StackInfo | null> {
    const restarters = (): Restarter[] => this.#services?.restarters ?? [];
    // A fault from before this call may have been fixed since, so only a new one is reported.
    const stale = new Set(restarters().map(({ fault }) => fault));
    if (this.#phase === 'running') {
      for (const restarter of restarters().filter((each) => !isUp(each))) {
        progress(`Waiting for ${TITLES[restarter.name]} to restart`);
        restarter.retryNow();
      }
    }
    // No time limit here, because the Temporal CLI may be downloading.
    await until(() => this.#services !== null || this.#phase === 'stopping');
    const settled = await until(() => {
      if (this.#phase !== 'running') return this.#phase === 'stopping';
      for (const { fault } of restarters()) if (fault && !stale.has(fault)) throw fault;
      return restarters().every(isUp) && this.#workerRunner.hasEveryKey;
    }, READY_MS);
    if (this.#failure) {
      await this.stopped;
      throw this.#failure;
    }
    if (settled) return this.find();
    const late = restarters().find((restarter) => !isUp(restarter))?.name ?? 'worker';
    throw serviceError(
      'stack-not-ready',
      `Stint has waited ${READY_MS / 60_000} minutes for ${TITLES[late]}.`,
      `Try again, or run \`stint down\` first. The log is ${logOf(this.#home, late)}.`,
    );
  }
}

function isUp({ pid }: Restarter): boolean {
  return pid !== null;
}
