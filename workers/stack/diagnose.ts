import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cacheOf } from '../../core/environment/downloads.js';
import { homeOf } from '../../core/environment/home.js';
import { messageOf, StintError } from '../../core/errors.js';
import type { Finding, Verdict } from '../../schema/finding.js';
import { childrenOf } from './children.js';
import { sendRequest } from './control.js';
import { pingPostgres, pingTemporal } from './external.js';
import { checkHome, lockOf, unusableHome } from './home.js';
import { holderOf } from './lock.js';
import { logOf } from './logs.js';
import { findPostgres, majorOfData } from './postgres-programs.js';
import { isAlive } from './processes.js';
import { checkPlatform, externalServicesIn, idleLimitMs, withoutPassword } from './settings.js';
import { findTemporal, INSTALL_TEMPORAL, sourcesOf } from './temporal-program.js';
import { findUserSwitch } from './unprivileged.js';

export function diagnose(env: NodeJS.ProcessEnv): Promise<Finding[]> {
  const checks = { Node: node, Home: home, Postgres: postgres, Temporal: temporal, Supervisor: supervisor };
  return Promise.all(
    Object.entries(checks).map(async ([name, check]): Promise<Finding> => {
      try {
        return { name, ...(await check(env)) };
      } catch (error) {
        const remedy =
          error instanceof StintError ? error.remedy : 'Check that STINT_HOME is a folder of your own.';
        return { name, state: 'missing', found: messageOf(error), remedy };
      }
    }),
  );
}

function node(): Verdict {
  checkPlatform();
  const found = `${process.versions.node} on ${process.platform} ${process.arch}`;
  return process.versions.node.localeCompare('20.12.0', 'en', { numeric: true }) >= 0
    ? { state: 'ok', found }
    : { state: 'missing', found, remedy: 'Install Node 20.12 or later.' };
}

function home(env: NodeJS.ProcessEnv): Verdict {
  const path = homeOf(env);
  const nearest = nearestFolder(path);
  try {
    checkHome(nearest, nearest === path);
  } catch (error) {
    throw unusableHome(path, error);
  }
  return { state: 'ok', found: nearest === path ? path : `${path} (made at the first start)` };
}

function nearestFolder(path: string): string {
  return existsSync(path) ? path : nearestFolder(dirname(path));
}

async function postgres(env: NodeJS.ProcessEnv): Promise<Verdict> {
  const { databaseUrl } = externalServicesIn({ STINT_DATABASE_URL: env.STINT_DATABASE_URL });
  if (databaseUrl !== null) {
    return {
      state: 'ok',
      found: `${await pingPostgres(databaseUrl)}, external, at ${withoutPassword(databaseUrl)}`,
    };
  }
  const path = homeOf(env);
  const { folder, version } = await findPostgres(path, env);
  const [wrapper] =
    (await findUserSwitch([join(folder, 'postgres'), nearestFolder(path)], env))?.prefix ?? [];
  const major = majorOfData(path);
  const data = major === null ? 'no data folder yet' : `data folder made by ${major}`;
  return {
    state: 'ok',
    found: `${version} in ${folder}; ${data}${wrapper ? `; run through ${wrapper}, since you are root` : ''}`,
  };
}

async function temporal(env: NodeJS.ProcessEnv): Promise<Verdict> {
  const { temporalAddress } = externalServicesIn({ TEMPORAL_ADDRESS: env.TEMPORAL_ADDRESS });
  if (temporalAddress !== null) {
    return { state: 'ok', found: `server ${await pingTemporal(env)}, external, at ${temporalAddress}` };
  }
  const program = await findTemporal(env);
  if (program) return { state: 'ok', found: `server ${program.version} in ${program.path}` };
  const [source] = (await sourcesOf(env)).keys();
  if (source === undefined) return { state: 'missing', found: 'not installed', remedy: INSTALL_TEMPORAL };
  return {
    state: 'warning',
    found: `not installed; the first start fetches it from ${source} into ${cacheOf(env)}`,
    remedy: `Nothing, if this machine is online. Otherwise: ${INSTALL_TEMPORAL}`,
  };
}

async function supervisor(env: NodeJS.ProcessEnv): Promise<Verdict> {
  idleLimitMs(env);
  const path = homeOf(env);
  const info = await sendRequest(path, { type: 'find' });
  if (info) {
    const found = `running, pid ${info.pids.supervisor}${info.ui ? `, UI at ${info.ui}` : ''}`;
    const roles = childrenOf(path);
    const ready = [info.pids.postgres, info.pids.temporal, ...info.pids.workers];
    if (
      info.pids.workers.length > 0 &&
      roles.every(({ role, pid }) => role === 'worker' || ready.includes(pid))
    ) {
      return { state: 'ok', found };
    }
    return {
      state: 'warning',
      found: `${found}, but not all of its processes are ready`,
      remedy: `Run \`stint up\` to see why, or read ${logOf(path, 'supervisor')}.`,
    };
  }
  const holder = holderOf(lockOf(path));
  if (holder) return { state: 'ok', found: `starting or stopping, pid ${holder.pid}` };
  const orphans = childrenOf(path)
    .filter(isAlive)
    .map(({ role, pid }) => `${role} (pid ${pid})`);
  if (orphans.length === 0) return { state: 'ok', found: 'not running; any command that needs it starts it' };
  return {
    state: 'warning',
    found: `not running, but these are still running: ${orphans.join(', ')}`,
    remedy: 'Run `stint up` to start afresh, or `stint down` to end them.',
  };
}
