import { setTimeout } from 'node:timers/promises';
import type { Session } from '../client/session.js';
import { accessFrom } from '../schema/endpoint.js';
import { workflowId } from '../schema/queues.js';
import { type Settings, settingsFrom } from '../schema/settings.js';
import type { JobKind } from '../schema/status.js';
import { ensureStack, type StackInfo } from '../workers/stack/index.js';
import { note } from './output.js';

/** Only commands that set work going replace a key, so that a stale one in another shell does no harm. */
export type KeyUse = 'replace' | 'offer';

export interface Context {
  session: Session;
  /** The job's page in the Temporal UI. */
  linkTo(job: { id: string; kind: JobKind }): string | null;
}

export function startStack(keyUse: KeyUse): Promise<StackInfo> {
  const { endpoint, key } = accessFrom(process.env);
  return ensureStack({
    env: process.env,
    key: key === null ? undefined : { value: { endpoint, key }, replace: keyUse === 'replace' },
    onProgress: note,
  });
}

/** Temporal's other variables describe the server that TEMPORAL_ADDRESS names, not the embedded one. */
export function settingsOf(stack: StackInfo): Promise<Settings> {
  const env = stack.pids.temporal === null ? process.env : { STINT_HOST: process.env.STINT_HOST };
  return settingsFrom({
    ...env,
    STINT_DATABASE_URL: stack.databaseUrl,
    TEMPORAL_ADDRESS: stack.temporalAddress,
  });
}

/** Starts the stack if need be, and lends `use` a session on it. */
export async function withServices<T>(use: (context: Context) => Promise<T>): Promise<T> {
  const [stack, { Session }] = await Promise.all([startStack('offer'), import('../client/session.js')]);
  const settings = await settingsOf(stack);
  const session = await Session.open(settings, accessFrom(process.env));
  const linkTo: Context['linkTo'] = (job) =>
    stack.ui && `${stack.ui}/namespaces/${settings.namespace}/workflows/${workflowId(job)}`;
  try {
    return await use({ session, linkTo });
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
    const { findJob } = await import('../client/find.js');
    const jobId = await findJob(context.session, name);
    if (keyUse === 'replace') await startStack(keyUse);
    return use(context, jobId);
  });
}

/** How long a command waits for workers to carry out what the ledger already records. */
const PATIENCE = 30_000;

export async function waitFor(isDone: () => Promise<boolean>): Promise<boolean> {
  for (const giveUpAt = Date.now() + PATIENCE; Date.now() < giveUpAt; await setTimeout(100)) {
    if (await isDone()) return true;
  }
  return false;
}
