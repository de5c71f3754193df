/**
 * A worker inside a user's program. It takes only the steps that need its custom code, and calls its hooks.
 * Workflows, and every other job's steps, stay with the ordinary workers, so it can come and go freely.
 */
import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { IllegalStateError } from '@temporalio/common';
import { DefaultLogger, makeTelemetryFilterString, Runtime, Worker } from '@temporalio/worker';
import { Endpoints } from '../activities/calls/endpoints.js';
import { Leases } from '../activities/calls/leases.js';
import { type CustomCode, needsMetBy } from '../activities/custom/code.js';
import { McpJobs } from '../activities/custom/mcp-jobs.js';
import { customQueue } from '../activities/custom/route.js';
import { diskActivities, ledgerActivities } from '../activities/index.js';
import type { Services } from '../activities/services.js';
import type { Settings } from '../core/environment/settings.js';
import { messageOf } from '../core/errors.js';
import {
  announceCustomWorker,
  type CustomWorker,
  forgetCustomWorker,
  retryMissingCode,
} from '../db/hosts/custom-workers.js';
import { withoutQuery } from '../db/postgres/connection.js';
import type { Ledger } from '../db/postgres/query.js';
import { sendWake } from '../db/postgres/wakes.js';
import type { Access } from '../schema/calls/endpoint.js';
import { connectLedger, connectTemporal } from './connect.js';
import { HookRunner } from './hooks.js';

const TICK = 500;

interface Surroundings {
  settings: Settings;
  keys: Access[];
  /** STINT_HOME. */
  home: string;
}

interface RunningCustomWorker {
  /** Takes no more work, and lets the steps under way end. */
  drain(): void;
  /** Settles when it has stopped and closed its connections. */
  stopped: Promise<void>;
}

export async function startCustomWorker(
  custom: CustomCode,
  { settings, keys, home }: Surroundings,
): Promise<RunningCustomWorker> {
  const { host } = settings;
  const id = `${host}-${randomBytes(4).toString('hex')}/${process.pid}`;
  const endpoints = new Endpoints(keys);
  const self = { id, host, code: needsMetBy(custom), endpoints: endpoints.withKeys() };
  const draining = new AbortController();
  setMaxListeners(0, draining.signal);

  const ledger = await connectLedger(settings);
  const leases = new Leases(ledger, id, draining.signal);
  const services = {
    ledger,
    settings,
    worker: id,
    home,
    endpoints,
    leases,
    custom,
    draining: draining.signal,
  };
  const mcpJobs = new McpJobs(services);
  const polling = await poll(services, self, mcpJobs).catch(async (error: unknown) => {
    await ledger.close();
    throw error;
  });
  const drain = (): void => draining.abort();
  polling.ended.catch(drain);

  const hooks = new HookRunner(ledger.db, id, custom, draining.signal);
  let isTroubled = false;
  async function tick(): Promise<void> {
    try {
      await announce(ledger, self, isTroubled);
      await hooks.sweep();
      await mcpJobs.closeStopped();
      isTroubled = false;
    } catch (error) {
      if (!isTroubled)
        custom.log(`The worker is in trouble, and keeps trying: ${messageOf(withoutQuery(error))}`);
      isTroubled = true;
    }
  }
  async function run(): Promise<void> {
    while (await setTimeout(TICK, true, { signal: draining.signal }).catch(() => false)) await tick();
    // First, so that the steps which it gives up are not sent back to it.
    await forgetCustomWorker(ledger.db, id).catch(() => {});
    polling.stop();
    try {
      // In turn, so that a fault in the polling does not close the ledger under a hook.
      await hooks.finish();
      await polling.ended;
    } finally {
      await Promise.all([mcpJobs.closeAll(), ledger.close()]);
    }
  }
  await tick();
  return { drain, stopped: run() };
}

async function announce({ db }: Ledger, self: CustomWorker, wasAway: boolean): Promise<void> {
  if (!(await announceCustomWorker(db, self)) && !wasAway) return;
  for (const jobId of await retryMissingCode(db)) await sendWake(db, jobId);
}

interface Polling {
  stop(): void;
  ended: Promise<void>;
}

/** A worker with only hooks needs no Temporal. */
async function poll(
  services: Services & { custom: CustomCode },
  self: CustomWorker,
  mcpJobs: McpJobs,
): Promise<Polling> {
  const { ledger, settings, custom } = services;
  const { stint, pollShipments } = ledgerActivities(services);
  const { checkWorkspace, openStint, useTool } = diskActivities(services);
  const queues = [
    custom.answerChecks.size > 0 && {
      taskQueue: customQueue(ledger.id, self),
      activities: { stint, pollShipments },
    },
    custom.tools.size + custom.workspaceChecks.size > 0 && {
      taskQueue: customQueue(ledger.id, self, self.host),
      activities: {
        checkWorkspace: mcpJobs.tracking(checkWorkspace),
        openStint: mcpJobs.tracking(openStint),
        useTool: mcpJobs.tracking(useTool),
      },
    },
  ].filter((queue) => queue !== false);
  if (queues.length === 0) return { stop() {}, ended: Promise.resolve() };

  installRuntime(custom.log);
  const connection = await connectTemporal(settings);
  const workers: Worker[] = [];
  const runs: Promise<void>[] = [];
  const stop = (): void => {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  async function end(): Promise<void> {
    await Promise.all(runs).finally(async () => {
      stop();
      await Promise.allSettled(runs);
      await connection.close();
    });
  }
  try {
    for (const queue of queues) {
      const worker = await Worker.create({
        ...queue,
        connection,
        namespace: settings.namespace,
        identity: self.id,
        maxConcurrentActivityTaskPolls: 1,
        maxConcurrentActivityTaskExecutions: 400,
        maxHeartbeatThrottleInterval: 1000,
        // A step that is cancelled stops heartbeating, and would be taken for lost while its tool still ran.
        shutdownGraceTime: '1 day',
      });
      workers.push(worker);
      runs.push(worker.run());
    }
  } catch (error) {
    stop();
    await end().catch(() => {});
    throw error;
  }
  return { stop, ended: end() };
}

/** Temporal's runtime is one for a process. Left to itself it would log at length and take the program's signals. */
function installRuntime(log: (line: string) => void): void {
  try {
    Runtime.install({
      shutdownSignals: [],
      logger: new DefaultLogger('ERROR', ({ message }) => log(`Temporal: ${message}`)),
      telemetryOptions: {
        logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} },
      },
    });
  } catch (error) {
    // The program has one already: its own, or another worker's.
    if (!(error instanceof IllegalStateError)) throw error;
  }
}

export type { CustomCode };
