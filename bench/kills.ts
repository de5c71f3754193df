import { setTimeout } from 'node:timers/promises';
import { kill } from '../test/support/processes.js';
import { findStack } from '../workers/stack/index.js';
import { median, type Rig } from './rig.js';

const KILLS = 3;
/** The supervisor holds back the successor of a worker that has not lived for ten seconds. */
const LIFE_MS = 12_000;

export async function workerPid(rig: Rig): Promise<number | undefined> {
  return (await findStack({ STINT_HOME: rig.path('home') }))?.pids.workers[0];
}

/** Kills the worker a few times, and returns the seconds from each kill until `waitForRecovery` resolves. */
export async function timeKills(
  rig: Rig,
  waitForRecovery: (killed: number | undefined) => Promise<unknown>,
): Promise<number[]> {
  const seconds: number[] = [];
  while (seconds.length < KILLS) {
    await setTimeout(LIFE_MS);
    const killed = await workerPid(rig);
    const started = performance.now();
    kill(killed);
    await waitForRecovery(killed);
    seconds.push((performance.now() - started) / 1000);
  }
  return seconds;
}

export function figures(seconds: number[]): string {
  return `${median(seconds).toFixed(2)} s, the median of ${seconds.map((each) => each.toFixed(2)).join(', ')}`;
}
