/** Faults of real processes. Each throws unless it has seen itself take effect. */
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { StackInfo } from '../../../workers/stack/index.js';
import { identify, isAlive, type Process, signal } from '../../../workers/stack/processes.js';
import type { Sql } from '../checker/evidence.js';
import type { Random } from '../random.js';
import { type Provider, STORMS } from './provider.js';

export interface Target {
  pids: StackInfo['pids'];
  home: string;
  random: Random;
  sql: Sql;
  provider: Provider;
  /** The command that follows the job. */
  follower: number | undefined;
  /** Processes that are frozen. Whatever is left here is woken later. */
  frozen: Process[];
  currentPids(): Promise<StackInfo['pids'] | undefined>;
  until(what: string, condition: () => unknown): Promise<void>;
}

type Pid = number | null | undefined;

function alive(pids: Pid[]): Process[] {
  const found = pids.flatMap((pid) => (pid && identify(pid)) || []);
  assert(found.length > 0, `None of the processes ${pids} is alive.`);
  return found;
}

async function end({ until }: Target, pids: Pid[], how: NodeJS.Signals = 'SIGKILL'): Promise<void> {
  const victims = alive(pids);
  for (const { pid } of victims) process.kill(pid, how);
  await until(`${pids} to end`, () => !victims.some(isAlive));
}

/** Freezes processes for as long as `meanwhile` takes, or with no `meanwhile` until further notice. */
async function freeze(target: Target, pids: Pid[], meanwhile?: (victims: Process[]) => Promise<unknown>) {
  const victims = alive(pids);
  target.frozen.push(...victims);
  for (const victim of victims) signal(victim, 'SIGSTOP');
  const isStopped = () => /\) T /.test(readFileSync(`/proc/${victims[0].pid}/stat`, 'utf8'));
  if (process.platform === 'linux') await target.until(`${pids} to freeze`, isStopped);
  if (meanwhile === undefined) return;
  await meanwhile(victims);
  for (const victim of target.frozen.splice(-victims.length)) signal(victim, 'SIGCONT');
}

/** Mostly short, but at times longer than a lease or a heartbeat lasts. */
const aWhile =
  ({ random }: Target) =>
  () =>
    setTimeout(random.chance(80) ? 200 + random.below(1000) : 7000);

const theirEnd = (target: Target) => (victims: Process[]) =>
  target.until('the supervisor to end a server that hangs', () => !isAlive(victims[0]));

async function postgresPids({ pids, sql }: Target): Promise<Pid[]> {
  return [pids.postgres, ...(await sql('select pid from pg_stat_activity')).map(({ pid }) => pid)];
}

const storm = (kind: keyof typeof STORMS) => async (target: Target) => {
  const { provider, random, until } = target;
  provider.storm = Array.from({ length: 3 + random.below(10) }, () => STORMS[kind](random));
  await until('the storm to blow over', () => provider.storm.length === 0);
};

export const FAULTS = {
  'kill the worker': (target) => end(target, target.pids.workers),
  'stop the worker': (target) => end(target, target.pids.workers, 'SIGTERM'),
  'kill Postgres': (target) => end(target, [target.pids.postgres]),
  'stop Postgres': (target) => end(target, [target.pids.postgres], 'SIGINT'),
  'kill Temporal': (target) => end(target, [target.pids.temporal]),
  'kill the supervisor': (target) => end(target, [target.pids.supervisor]),
  'kill everything'(target) {
    const { supervisor, postgres, temporal, workers } = target.pids;
    return end(target, [target.follower, supervisor, postgres, temporal, ...workers]);
  },
  async "delete Temporal's database"(target) {
    rmSync(join(target.home, 'temporal/history.db'));
    await end(target, [target.pids.temporal]);
  },
  'freeze the worker': (target) => freeze(target, target.pids.workers, aWhile(target)),
  'freeze Postgres': async (target) => freeze(target, await postgresPids(target), aWhile(target)),
  'freeze Temporal': (target) => freeze(target, [target.pids.temporal], aWhile(target)),
  async 'make the worker a zombie'(target) {
    const [pid] = target.pids.workers;
    await freeze(target, [pid]);
    await target.until('a successor', async () =>
      (await target.currentPids())?.workers.some((next) => next !== pid),
    );
  },
  'hang Postgres': async (target) => freeze(target, await postgresPids(target), theirEnd(target)),
  'hang Temporal': (target) => freeze(target, [target.pids.temporal], theirEnd(target)),
  async 'drop connections to Postgres'({ sql, until }) {
    const ours = `select pg_terminate_backend(pid) as dropped from pg_stat_activity where application_name = 'stint'`;
    await until('a connection to drop', async () => (await sql(ours)).some(({ dropped }) => dropped));
  },
  'drop connections to the provider': storm('drops'),
  'overload the provider': storm('overload'),
  'make the provider fail': storm('errors'),
} satisfies Record<string, (target: Target) => Promise<void>>;

export type Fault = keyof typeof FAULTS;

/** Those that take half a minute each are rare. */
export const WEIGHTS: Record<Fault, number> = {
  'kill the worker': 32,
  'stop the worker': 2,
  'kill Postgres': 14,
  'stop Postgres': 4,
  'kill Temporal': 8,
  'kill the supervisor': 2,
  'kill everything': 4,
  "delete Temporal's database": 2,
  'freeze the worker': 18,
  'freeze Postgres': 10,
  'freeze Temporal': 10,
  'make the worker a zombie': 4,
  'hang Postgres': 1,
  'hang Temporal': 1,
  'drop connections to Postgres': 28,
  'drop connections to the provider': 20,
  'overload the provider': 20,
  'make the provider fail': 20,
};
