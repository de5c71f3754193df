import { onTestFinished } from 'vitest';
import { Session } from '../../client/session.js';
import { settingsOf } from '../../workers/stack/connect.js';
import type { User } from '../support/product.js';

/** The library on the user's stack: a call costs milliseconds where a command costs a second. */
export async function sessionOf(user: User) {
  const session = await Session.open(await settingsOf(await user.stack()), user.env);
  onTestFinished(() => session.close());
  return session;
}
