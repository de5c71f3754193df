import { isDeepStrictEqual } from 'node:util';
import { isOutage, Session, withoutQuery } from '../client/session.js';
import { type Env, type Settings, settingsFrom } from '../core/environment/settings.js';
import { messageOf, StintError, serviceError, usageError } from '../core/errors.js';
import { connectToStack, type KeyUse, settingsOf } from '../workers/stack/connect.js';
import { findStack } from '../workers/stack/index.js';

/** Well within the time after which an idle stack stops. */
const KEEP_UP_EVERY = 20_000;

/** One call's use of the services. */
interface Loan {
  session: Session;
  /** The caller's, joined with the client's closing. */
  signal: AbortSignal;
}

/**
 * A program's way to the services. It may outlive them, since the embedded stack stops when it is idle: each
 * call starts it as a command would, and it is kept up for as long as a call or a worker is using it.
 */
export class Link {
  readonly env: Env;
  readonly log: (line: string) => void;
  readonly #calls = new Set<AbortController>();
  readonly #sessions: { settings: Settings; opened: Promise<Session> }[] = [];
  #isClosed = false;

  constructor(env: Env, log: (line: string) => void) {
    this.env = { ...env };
    this.log = log;
  }

  async use<T>(keyUse: KeyUse, work: (loan: Loan) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const call = this.#begin(signal);
    try {
      return await work({ session: await this.#session(keyUse, call.signal), signal: call.signal });
    } catch (error) {
      throw call.signal.aborted ? call.signal.reason : publicError(error);
    } finally {
      call.end();
    }
  }

  async *stream<T>(work: (loan: Loan) => AsyncIterable<T>, signal?: AbortSignal): AsyncGenerator<T, void> {
    const call = this.#begin(signal);
    try {
      for await (const item of work({
        session: await this.#session('offer', call.signal),
        signal: call.signal,
      })) {
        call.signal.throwIfAborted();
        yield item;
      }
    } catch (error) {
      throw call.signal.aborted ? call.signal.reason : publicError(error);
    } finally {
      call.end();
    }
  }

  async replaceKey(): Promise<void> {
    await connectToStack(this.env, 'replace', this.log);
  }

  /** As for `stint worker`: with both services named, nothing embedded is started. */
  async settingsForWorker(): Promise<Settings> {
    const { env } = this;
    if (env.STINT_DATABASE_URL && env.TEMPORAL_ADDRESS) return settingsFrom(env);
    return settingsOf(await connectToStack(env, 'offer', this.log), env);
  }

  /** Puts off the idle stop until the function that it returns is called. A stack that a person stops stays so. */
  keepUp(): () => void {
    const touch = async (): Promise<unknown> =>
      (await findStack(this.env)) && connectToStack(this.env, 'offer');
    const timer = setInterval(() => touch().catch(() => {}), KEEP_UP_EVERY).unref();
    return () => clearInterval(timer);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const call of this.#calls) call.abort(closedError());
    await Promise.allSettled(this.#sessions.splice(0).map(async ({ opened }) => (await opened).close()));
  }

  #begin(outer: AbortSignal | undefined): { signal: AbortSignal; end(): void } {
    if (this.#isClosed) throw closedError();
    outer?.throwIfAborted();
    const call = new AbortController();
    const relay = (): void => call.abort(outer?.reason);
    outer?.addEventListener('abort', relay);
    this.#calls.add(call);
    const letGo = this.keepUp();
    call.signal.addEventListener('abort', letGo);
    return {
      signal: call.signal,
      end: () => {
        letGo();
        outer?.removeEventListener('abort', relay);
        this.#calls.delete(call);
      },
    };
  }

  /** A stack that has been started again may be on other ports. */
  async #session(keyUse: KeyUse, signal: AbortSignal): Promise<Session> {
    const settings = await settingsOf(await connectToStack(this.env, keyUse, this.log), this.env);
    signal.throwIfAborted();
    const known = this.#sessions.find((each) => isDeepStrictEqual(each.settings, settings));
    if (known !== undefined) return known.opened;
    const made = { settings, opened: Session.open(settings, this.env) };
    this.#sessions.push(made);
    made.opened.catch(() => this.#sessions.splice(this.#sessions.indexOf(made), 1));
    return made.opened;
  }
}

export function closedError(): StintError {
  return usageError('closed', 'This Stint client has been closed.', 'Make another with `new Stint()`.');
}

/** What the caller's own code threw, to be handed back as it is. */
export class Passed extends Error {}

/** Never Drizzle's own error, which quotes a query's parameters. */
export function publicError(error: unknown): unknown {
  if (error instanceof Passed) return error.cause;
  const cause = withoutQuery(error);
  if (cause instanceof StintError) return cause;
  const [code, what] = isOutage(error)
    ? ['database-unreachable', 'Postgres cannot be reached']
    : ['internal', 'Stint failed'];
  return serviceError(
    code,
    `${what}: ${messageOf(cause)}`,
    'Try again; `stint doctor` shows what is in use.',
    cause,
  );
}
