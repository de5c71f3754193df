import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { Client } from '@temporalio/client';
import { Worker } from '@temporalio/worker';
import pLimit from 'p-limit';
import { Endpoints } from '../activities/calls/endpoints.js';
import { Leases } from '../activities/calls/leases.js';
import type { Sender } from '../activities/dashboard/control.js';
import { dashboardActivities } from '../activities/dashboard/index.js';
import { diskActivities, ledgerActivities } from '../activities/index.js';
import { notify } from '../activities/notify.js';
import { homeOf } from '../core/environment/home.js';
import { installed } from '../core/environment/installation.js';
import { hasTemporalCredentials, type Settings } from '../core/environment/settings.js';
import { codeOf, messageOf } from '../core/errors.js';
import { sha256 } from '../core/hash.js';
import { diskQueue, jobQueue, workerQueue } from '../core/temporal/queues.js';
import { dropAbandonedLoads } from '../db/batch/loads.js';
import { announceWorker, forgetWorker, forgetWorkers } from '../db/hosts/workers.js';
import { interruptAll, retryMissingKeys } from '../db/jobs/jobs.js';
import { revokeSupervisorLeases } from '../db/jobs/leases.js';
import { jobsWithUnsentNotices } from '../db/jobs/notices.js';
import { anyScheduleOn } from '../db/jobs/schedules.js';
import { withoutQuery } from '../db/postgres/connection.js';
import { requireKnownVersion } from '../db/postgres/migrate.js';
import { wakeListener } from '../db/postgres/wakes.js';
import type { Access } from '../schema/calls/endpoint.js';
import { connectLedger, connectTemporal } from './connect.js';
import { limitHeapGrowth } from './heap.js';
import { Indexer } from './indexer.js';
import { startLogging } from './log.js';
import { unreachableService } from './monitor/health.js';
import { Metrics } from './monitor/metrics.js';
import type { Monitored } from './monitor/server.js';
import { watchJobs, watchSteps } from './monitor/steps.js';
import { keepSchedules } from './schedules.js';
import { SearchAttributes } from './search-attributes.js';
import { Sweeper } from './sweeper.js';

const BUNDLE = installed('dist/workflows/bundle.js');
/** A running batch keeps a few going on one queue and one on the other. They wait far more than they work. */
const MOST_ACTIVITIES = 4000;
const SWEEP_EVERY = 2000;
const DROP_LOADS_EVERY = 3_600_000;
const SWEEPS_PER_SCHEDULE_CHECK = 5;
/** How long calls in flight get to land when the worker is told to stop. */
const DRAIN_TIME = 12_000;

export interface RunningWorker extends Monitored {
  readonly id: string;
  /** Whether any job of the ledger is running, waiting or being indexed, or this host has a notice or a schedule. */
  isBusy(): boolean;
  setKey(key: Access): Promise<void>;
  /** Sends every running job back to a checkpoint. */
  recheck(): void;
  /** Stops taking work. Jobs go on with another worker, or the next. */
  drain(): void;
  /** Settles when the worker has stopped; the process should then exit. */
  readonly stopped: Promise<void>;
}

interface WorkerOptions {
  /** Workers that share one succeed one another, so each takes over at once instead of waiting for leases to lapse. */
  seat?: string;
  /** The most calls in flight, across all jobs. */
  maxCalls?: number;
}

/** Starts the worker of this process. */
export async function startWorker(
  settings: Settings,
  keys: Access[],
  { seat, maxCalls }: WorkerOptions = {},
): Promise<RunningWorker> {
  limitHeapGrowth();
  const log = startLogging();
  const [ledger, connection] = await Promise.all([connectLedger(settings), connectTemporal(settings)]);
  const { namespace, host } = settings;
  const place = seat ?? `${host}-${randomBytes(4).toString('hex')}`;
  const id = `${place}/${process.pid}`;
  const draining = new AbortController();
  setMaxListeners(0, draining.signal);
  const metrics = new Metrics(ledger.db);
  const endpoints = new Endpoints(keys, (model) => metrics.counting(model));
  const temporal = new Client({ connection, namespace });
  const attributes = new SearchAttributes(connection, temporal, log);
  const registering = attributes.check();
  const services = {
    ledger,
    settings,
    worker: id,
    home: homeOf(process.env),
    endpoints,
    leases: new Leases(ledger, id, draining.signal, maxCalls),
    draining: draining.signal,
  };
  // One at a time, or an older list of keys could overwrite a newer one.
  const inTurn = pLimit(1);
  const announce = (): Promise<void> =>
    inTurn(() => announceWorker(ledger.db, { id, host, maxCalls, endpoints: endpoints.withKeys() }));

  const sweeper = new Sweeper(ledger, temporal, host, sha256(readFileSync(BUNDLE)).toString('hex', 0, 6));
  const unreachable = (error: unknown): void =>
    log.warn({ error: messageOf(withoutQuery(error)) }, 'cannot reach Postgres or Temporal');

  await Promise.all([sweeper.applyEndings(), sweeper.resetStickyQueues()]).catch(unreachable);
  await sweeper.replaceOtherBuilds().catch(unreachable);
  // Before any polling: a stint that was queued before the restart must find its epoch over.
  await interruptAll(ledger.db);
  await revokeSupervisorLeases(ledger.db, place);
  await forgetWorkers(ledger.db, place);
  await announce();
  if (keys.length > 0) await retryMissingKeys(ledger.db);

  // Each open poll of a frozen worker swallows a task until it times out, so there are few.
  const common = {
    connection,
    namespace,
    identity: id,
    maxConcurrentActivityTaskPolls: 1,
    maxConcurrentActivityTaskExecutions: MOST_ACTIVITIES,
    shutdownGraceTime: DRAIN_TIME,
    maxHeartbeatThrottleInterval: 1000,
  };
  const sender: Sender = { role: hasTemporalCredentials(settings) ? 'owner' : 'anyone', host };
  const workers = await Promise.all([
    Worker.create({
      ...common,
      taskQueue: jobQueue(ledger.id),
      workflowBundle: { codePath: BUNDLE },
      activities: {
        ...ledgerActivities(services),
        ...dashboardActivities(ledger, () => attributes.usable, sender),
      },
      interceptors: { activity: [watchSteps(log, metrics)] },
      // A workflow of another build that was not replaced ends, instead of retrying for ever. The sweeper starts a job's again.
      workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
      maxConcurrentWorkflowTaskPolls: 2,
      maxCachedWorkflows: 100,
      // A dead worker's cached workflows move on after this long.
      stickyQueueScheduleToStartTimeout: '1 second',
    }),
    Worker.create({
      ...common,
      taskQueue: diskQueue(ledger.id, host),
      activities: diskActivities(services),
      interceptors: { activity: [watchSteps(log, metrics), watchJobs(log, ledger.db)] },
    }),
    Worker.create({
      ...common,
      taskQueue: workerQueue(ledger.id, id),
      activities: { stint: ledgerActivities(services).stint },
      interceptors: { activity: [watchSteps(log, metrics)] },
    }),
  ]);
  await registering;
  const running = Promise.all(workers.map((worker) => worker.run()));

  const listen = wakeListener(settings.databaseUrl, (jobId) => sweeper.relay(jobId));
  let refusal: unknown;
  let mustRecheck = false;
  let hasNews = true;
  let hasSchedule = true;
  let sweeps = 0;
  async function sendNotices(): Promise<void> {
    const jobs = await jobsWithUnsentNotices(ledger.db, host);
    hasNews = jobs.length > 0;
    for (const job of jobs) {
      notify(ledger.db, job).catch((error) =>
        log.warn({ job: job.id, error: messageOf(withoutQuery(error)) }, 'a notice was not delivered'),
      );
    }
  }
  function drain(): void {
    if (draining.signal.aborted) return;
    log.info('draining');
    draining.abort();
    for (const worker of workers) worker.shutdown();
  }
  async function tend(manner: 'patient' | 'prompt'): Promise<void> {
    try {
      await requireKnownVersion(ledger.db);
      if (mustRecheck) await interruptAll(ledger.db);
      mustRecheck = false;
      await listen();
      void attributes.check();
      await sweeper.sweep(manner);
      await sendNotices();
      hasSchedule = await anyScheduleOn(ledger.db, host);
      if (hasSchedule && (manner === 'prompt' || ++sweeps % SWEEPS_PER_SCHEDULE_CHECK === 0))
        await keepSchedules(ledger, temporal, host);
    } catch (error) {
      sweeper.busy = true;
      if (codeOf(withoutQuery(error)) !== 'database-newer') return unreachable(error);
      refusal = withoutQuery(error);
      drain();
    }
  }
  async function repeat(work: () => Promise<void>, every = SWEEP_EVERY): Promise<void> {
    for (await setTimeout(SWEEP_EVERY); !draining.signal.aborted; await setTimeout(every)) await work();
  }
  // In a loop of its own, or a sweep of many jobs would make the worker seem gone. The sweep reports an outage.
  void repeat(() => announce().catch(() => {}));
  await tend('prompt');
  void repeat(() => tend('patient'));
  void repeat(() => dropAbandonedLoads(ledger).catch(() => {}), DROP_LOADS_EVERY);
  const indexer = new Indexer(ledger, log, draining.signal);
  void indexer.run();
  log.info({ worker: id, host }, 'worker ready');

  const overdue = new Promise<void>((resolve) => {
    draining.signal.addEventListener('abort', () => resolve(setTimeout(DRAIN_TIME)));
  });
  return {
    id,
    isBusy: () => sweeper.busy || indexer.busy || hasNews || hasSchedule,
    metrics: () => metrics.text(),
    whyNotReady: async () => (draining.signal.aborted ? 'draining' : unreachableService(ledger.db, temporal)),
    async setKey(access) {
      const hadKey = endpoints.hasKey(access);
      endpoints.set(access);
      if (hadKey) return;
      await announce();
      await retryMissingKeys(ledger.db);
      await tend('prompt');
    },
    recheck() {
      mustRecheck = true;
      void tend('prompt');
    },
    drain,
    stopped: Promise.race([running, overdue]).then(async () => {
      await Promise.race([forgetWorker(ledger.db, id).catch(() => {}), setTimeout(1000)]);
      log.info('worker stopped');
      if (refusal !== undefined) throw refusal;
    }),
  };
}
