/** What Bedrock and Vertex share: credentials that are looked up with the caller's variables, and that expire. */
import { once } from 'node:events';
import { resolve } from 'node:path';
import { parentPort, Worker } from 'node:worker_threads';
import { installed } from '../core/environment/installation.js';
import type { Env } from '../core/environment/settings.js';
import { pickVariables } from '../core/environment/variables.js';
import { causesOf, codeOf, messageOf, usageError } from '../core/errors.js';
import type { Access, EnvVariables } from '../schema/calls/endpoint.js';
import type { Model, Reply } from '../schema/calls/reply.js';
import { classifyResponse, type ErrorContext } from './errors.js';

/** For finding a user's files, and running a credential helper. */
export const USER_VARIABLE = /^(HOME|PATH|USER|XDG_\w+_(HOME|DIR)|DBUS_SESSION_BUS_ADDRESS)$/;
const PATH_VARIABLE = /_(FILE|DIRECTORY|CONFIG|CREDENTIALS)$/;
const LOOKUP_MS = 60_000;
const RENEW_EARLY_MS = 300_000;
/** Credentials with no expiry are read again after this long, since their file may have changed. */
const LONGEST_LIFE_MS = 3_600_000;
const PASSING_FAULT =
  /\b(ECONN\w+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E\w+UNREACH|UND_ERR_\w+)\b|fetch failed|Throttling/;

/** Paths are made absolute, since the worker runs in another folder. */
export function cloudVariables(env: Env, names: RegExp): EnvVariables {
  const wanted = Object.keys(env).filter((name) => names.test(name) || USER_VARIABLE.test(name));
  const entries = Object.entries(pickVariables(env, wanted));
  const isRelative = (name: string, value: string): boolean =>
    PATH_VARIABLE.test(name) && !value.startsWith('~');
  return Object.fromEntries(
    entries.map(([name, value]) => [name, isRelative(name, value) ? resolve(value) : value]),
  );
}

/** A region becomes part of a host name. */
export function regionIn(env: Env, ...names: string[]): string | undefined {
  const [[name, region] = []] = Object.entries(pickVariables(env, names));
  if (region === undefined || /^[a-z0-9-]+$/.test(region)) return region;
  throw usageError('bad-setting', `${name} is not the name of a region.`, 'Correct it, or unset it.');
}

export interface Expiring {
  /** Epoch milliseconds. */
  expiresAt?: number;
}

class LookupError extends Error {
  readonly mayPass: boolean;

  constructor(message: string, mayPass: boolean) {
    super(message);
    this.mayPass = mayPass;
  }
}

/**
 * Runs a provider's `lookup` module in a thread. The clouds' libraries read `process.env` at every step and cache
 * the files that they read. A new thread has the caller's variables, and nothing cached.
 */
export async function lookUpInThread<Found>(folder: string, { credentials, proxy }: Access): Promise<Found> {
  if (credentials === null) throw new Error('no variables were given for this endpoint');
  const env = { ...credentials, ...proxy };
  const thread = new Worker(installed(`dist/providers/${folder}/lookup.js`), {
    env,
    execArgv: [],
    stderr: true,
  });
  try {
    const [{ found, error, mayPass }] = await once(thread, 'message', {
      signal: AbortSignal.timeout(LOOKUP_MS),
    });
    if (error !== undefined) throw new LookupError(error, mayPass);
    return found;
  } finally {
    void thread.terminate();
  }
}

/** The thread's side of `lookUpInThread`. */
export async function answerLookup(lookUp: () => Promise<Expiring>): Promise<void> {
  const answer = await lookUp().then(
    (found) => ({ found }),
    (error) => {
      const status = error?.status ?? error?.$metadata?.httpStatusCode;
      const isUnreachable = causesOf(error).some((cause) => PASSING_FAULT.test(`${codeOf(cause)} ${cause}`));
      return { error: messageOf(error), mayPass: isUnreachable || status === 429 || status >= 500 };
    },
  );
  parentPort?.postMessage(answer);
}

/**
 * Calls the model that `logIn` gives, and logs in again before its credentials expire or once they are refused.
 * No failure is remembered, so a job that is resumed finds what the user has renewed meanwhile.
 */
export function renewingModel(
  logIn: () => Promise<Expiring & { send: Model }>,
  context: Omit<ErrorContext, 'model'>,
): Model {
  let current: { send: Model; renewAt: number } | undefined;
  let renewing: Promise<Model> | undefined;

  async function renew(): Promise<Model> {
    const { send, expiresAt = Number.POSITIVE_INFINITY } = await logIn();
    const life = Math.min(expiresAt - Date.now(), LONGEST_LIFE_MS);
    current = { send, renewAt: Date.now() + Math.max(life / 2, life - RENEW_EARLY_MS) };
    return send;
  }

  function usable(): Model | Promise<Model> {
    if (current !== undefined && Date.now() < current.renewAt) return current.send;
    renewing ??= renew().finally(() => {
      renewing = undefined;
    });
    return renewing;
  }

  const attempt: Model = async (window, seconds) => {
    let send: Model;
    try {
      send = await usable();
    } catch (error) {
      const meaning = error instanceof LookupError && error.mayPass ? 'wait' : 'bad-credentials';
      const failure = {
        status: undefined,
        type: 'credential lookup',
        said: messageOf(error),
        meaning,
      } as const;
      return { ...classifyResponse(failure, { ...context, model: window.model }), maybeBilled: false };
    }
    const reply = await send(window, seconds);
    // Another identity may be allowed what this one was not, so any block is a reason to look again.
    if (reply.kind === 'blocked' && current?.send === send) current = undefined;
    return reply;
  };

  return async (window, seconds) => {
    const hadCredentials = current !== undefined;
    const reply = await attempt(window, seconds);
    // Credentials can be withdrawn before they expire. The call that they refused was not billed.
    return hadCredentials && isRefused(reply) ? attempt(window, seconds) : reply;
  };
}

function isRefused(reply: Reply): boolean {
  return reply.kind === 'blocked' && reply.reason.code === 'bad-credentials';
}
