import { resolve } from 'node:path';
import { homeOf } from '../../core/environment/home.js';
import { usageError } from '../../core/errors.js';

/** The external services that the environment names. Null stands for the embedded one. */
export interface ExternalServices {
  databaseUrl: string | null;
  temporalAddress: string | null;
}

export function externalServicesIn(env: NodeJS.ProcessEnv): ExternalServices {
  const databaseUrl = env.STINT_DATABASE_URL || null;
  const temporalAddress = env.TEMPORAL_ADDRESS || null;
  if (databaseUrl !== null && !/^postgres(ql)?:\/\//.test(databaseUrl)) {
    throw usageError(
      'bad-setting',
      'STINT_DATABASE_URL is not a Postgres URL.',
      'Write it as postgresql://user:password@host:5432/database, or unset it to use the embedded Postgres.',
    );
  }
  if (temporalAddress !== null && /[/\s]/.test(temporalAddress)) {
    throw usageError(
      'bad-setting',
      `TEMPORAL_ADDRESS is "${temporalAddress}", which is not a host and port.`,
      'Write it as host:7233, or unset it to use the embedded Temporal.',
    );
  }
  return { databaseUrl, temporalAddress };
}

/** Infinity when the stack is never to stop itself. */
export function idleLimitMs(env: NodeJS.ProcessEnv): number {
  const minutes = Number(env.STINT_IDLE_MINUTES?.trim() || 30);
  if (!(minutes >= 0)) {
    throw usageError(
      'bad-setting',
      `STINT_IDLE_MINUTES is "${env.STINT_IDLE_MINUTES}", which is not a number of minutes.`,
      'Set it to a number such as 30 or 0.5, or to 0 to keep the stack running.',
    );
  }
  return minutes === 0 ? Infinity : minutes * 60_000;
}

/** Whether a command that needs the stack starts it. */
export function autostartEnabled(env: NodeJS.ProcessEnv): boolean {
  const value = env.STINT_AUTOSTART || 'on';
  if (value === 'on' || value === 'off') return value === 'on';
  throw usageError('bad-setting', `STINT_AUTOSTART is "${value}".`, 'Set it to on or off.');
}

export function externalUi(env: NodeJS.ProcessEnv): string | null {
  return env.STINT_TEMPORAL_UI?.replace(/\/+$/, '') || null;
}

export function checkPlatform(): void {
  if (process.platform !== 'win32') return;
  throw usageError(
    'unsupported-platform',
    'The embedded stack does not run on Windows.',
    'Run Stint inside WSL. It can use external services from there: set STINT_DATABASE_URL and TEMPORAL_ADDRESS.',
  );
}

/** The caller's environment without its key or the API's token, and with paths that hold in another working folder. */
export function supervisorEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const kept: NodeJS.ProcessEnv = {};
  // A short key is a local server's placeholder, and would match innocent values.
  const keys = [env.ANTHROPIC_API_KEY, env.ANTHROPIC_AUTH_TOKEN]
    .map((key) => key?.trim() ?? '')
    .filter((key) => key.length >= 16);
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || name.startsWith('ANTHROPIC_') || name === 'STINT_API_TOKEN') continue;
    if (keys.some((key) => value.includes(key))) continue;
    if (name.startsWith('TEMPORAL_') && !env.TEMPORAL_ADDRESS) continue;
    const isPath = /^(STINT_(\w+_BIN|CACHE)|TEMPORAL_\w+_(PATH|FILE))$/.test(name);
    kept[name] = isPath && value !== '' ? resolve(value) : value;
  }
  return { ...kept, STINT_HOME: homeOf(env) };
}

/** Postgres and Temporal behave the same whoever starts them: no locale, PG*, TEMPORAL_* or proxy gets in. */
export function serverEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { PATH: env.PATH, HOME: env.HOME, LD_LIBRARY_PATH: env.LD_LIBRARY_PATH, LC_ALL: 'C', TZ: 'UTC' };
}

/** A database URL that is safe to print. */
export function withoutPassword(url: string): string {
  return url.replace(/^(\w+:\/\/[^:/@]*):.*@/, '$1@').replace(/\?.*/, '');
}
