/** Submissions are read in threads, so that a slow template or a large file holds up no other caller. */
import { Piscina } from 'piscina';
import type { Admission, Request } from '../client/server/intake.js';
import type { Outcome, ThreadData } from '../client/server/intake-thread.js';
import { installed } from '../core/environment/installation.js';
import { StintError } from '../core/errors.js';
import { unavailable } from './errors.js';
import { LIMITS } from './limits.js';
import type { Service } from './service.js';

type Threads = Piscina<{ request: Request; key?: string }, Outcome>;
type Admit = (request: Request, key: string | undefined) => Promise<Admission>;

function startThreads({ session: { settings, env }, out, root, agents }: Service): Threads {
  return new Piscina({
    filename: installed('dist/client/server/intake-thread.js'),
    workerData: { settings, env: { ...env }, serverAccess: { out, root, agents } } satisfies ThreadData,
    minThreads: 0,
    maxThreads: LIMITS.submissions,
    idleTimeout: 600_000,
    // Otherwise a waiting thread blocks, and does not see its connections to Postgres close.
    atomics: 'disabled',
  });
}

export function admitInThreads(service: Service): Admit {
  let threads: Threads | undefined;
  return async (request, key) => {
    threads ??= startThreads(service);
    const outcome = await threads.run({ request, key });
    if ('admission' in outcome) return outcome.admission;
    if ('failure' in outcome)
      throw outcome.isOutage ? unavailable('Postgres is not answering.') : new Error(outcome.failure);
    const { kind, code, message, remedy } = outcome.error;
    throw new StintError(kind, code, message, remedy);
  };
}
