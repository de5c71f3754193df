/** What each thread of `Intake` runs. Errors lose their class between threads, so they are returned as plain data. */
import { workerData } from 'piscina';
import type { Env, Settings } from '../../core/environment/settings.js';
import { messageOf, StintError } from '../../core/errors.js';
import { isOutage, withoutQuery } from '../../db/postgres/connection.js';
import type { ErrorKind, Reason } from '../../schema/jobs/status.js';
import { Session } from '../session.js';
import type { ServerAccess } from './access.js';
import { type Admission, admit, type Request } from './intake.js';

export interface ThreadData {
  settings: Settings;
  env: Env;
  serverAccess: ServerAccess;
}

export type Outcome =
  { admission: Admission } | { error: Reason & { kind: ErrorKind } } | { failure: string; isOutage: boolean };

const { settings, env, serverAccess }: ThreadData = workerData;
let session: Session | undefined;

export default async function admitHere(task: { request: Request; key?: string }): Promise<Outcome> {
  try {
    session ??= await Session.open(settings, env);
    return { admission: await admit(session, serverAccess, task.request, task.key) };
  } catch (error) {
    const cause = withoutQuery(error);
    if (!(cause instanceof StintError) || cause.code === 'database-unreachable')
      return { failure: messageOf(cause), isOutage: cause instanceof StintError || isOutage(cause) };
    const { kind, code, message, remedy } = cause;
    return { error: { kind, code, message, remedy } };
  }
}
