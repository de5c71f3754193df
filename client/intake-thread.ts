/** What each thread of `Intake` runs. An error's class does not survive the way back, so it travels as data. */
import { workerData } from 'piscina';
import { isOutage, withoutQuery } from '../db/connection.js';
import type { Access } from '../schema/endpoint.js';
import { type ErrorKind, messageOf, StintError } from '../schema/errors.js';
import type { Settings } from '../schema/settings.js';
import type { Reason } from '../schema/status.js';
import { type Admission, admit, type Request } from './intake.js';
import type { Premises } from './premises.js';
import { Session } from './session.js';

export interface ThreadData {
  settings: Settings;
  access: Access;
  premises: Premises;
}

export type Outcome =
  { admission: Admission } | { error: Reason & { kind: ErrorKind } } | { failure: string; isOutage: boolean };

const { settings, access, premises }: ThreadData = workerData;
let session: Session | undefined;

export default async function admitHere(task: { request: Request; key?: string }): Promise<Outcome> {
  try {
    session ??= await Session.open(settings, access);
    return { admission: await admit(session, premises, task.request, task.key) };
  } catch (error) {
    const cause = withoutQuery(error);
    if (!(cause instanceof StintError) || cause.code === 'database-unreachable')
      return { failure: messageOf(cause), isOutage: cause instanceof StintError || isOutage(cause) };
    const { kind, code, message, remedy } = cause;
    return { error: { kind, code, message, remedy } };
  }
}
