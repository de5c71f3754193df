import { setTimeout } from 'node:timers/promises';
import type { Session } from '../client/session.js';
import { attentionLink, jobLink } from '../core/temporal/links.js';
import { connectToStack, type KeyUse, settingsOf } from '../workers/stack/connect.js';
import { findStack, type StackInfo } from '../workers/stack/index.js';
import { idleLimitMs } from '../workers/stack/settings.js';
import { note } from './output.js';

export interface Context {
  session: Session;
  /** The job's page in the Temporal UI. */
  linkTo(job: { workflowId: string }): string | null;
  /** The Temporal UI's list of the jobs that need a person. */
  attention: string | null;
}

export function startStack(keyUse: KeyUse): Promise<StackInfo> {
  return connectToStack(process.env, keyUse, note);
}

/**
 * Keeps the embedded stack from stopping when idle. A stack that a person stopped is not restarted, but gets the key
 * once it is back.
 */
export function keepStackUp(onError: (error: unknown) => void): NodeJS.Timeout {
  async function call(): Promise<void> {
    if ((await findStack(process.env)) !== null) await startStack('offer');
  }
  return setInterval(() => call().catch(onError), Math.min(10_000, idleLimitMs(process.env) / 4));
}

/** Starts the stack if need be, and calls `use` with a session on it. */
export async function withServices<T>(use: (context: Context) => Promise<T>): Promise<T> {
  const [stack, { Session }] = await Promise.all([startStack('offer'), import('../client/session.js')]);
  const settings = await settingsOf(stack);
  const session = await Session.open(settings, process.env, () =>
    note(
      'Waiting for a lock in the ledger that another command holds, such as one that is reading its input.',
    ),
  );
  const linkTo: Context['linkTo'] = (job) =>
    stack.ui && jobLink(stack.ui, settings.namespace, job.workflowId);
  const attention = stack.ui && attentionLink(stack.ui, settings.namespace);
  try {
    return await use({ session, linkTo, attention });
  } finally {
    await session.close();
  }
}

/** As `withServices`, for a command that names a job. */
export function withJob<T>(
  name: string,
  keyUse: KeyUse,
  use: (context: Context, jobId: string) => Promise<T>,
): Promise<T> {
  return withServices(async (context) => {
    const { findJob } = await import('../client/jobs/find.js');
    const jobId = await findJob(context.session, name);
    if (keyUse === 'replace') await startStack(keyUse);
    return use(context, jobId);
  });
}

/** How long a command waits for workers to carry out what the ledger already records. */
const TIMEOUT_MS = 30_000;

export async function waitFor(isDone: () => Promise<boolean>): Promise<boolean> {
  for (const giveUpAt = Date.now() + TIMEOUT_MS; Date.now() < giveUpAt; await setTimeout(100)) {
    if (await isDone()) return true;
  }
  return false;
}
