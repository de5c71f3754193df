/** The steps of a scheduled run. */
import { execFile } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { cancellationSignal, getClient, log } from '@temporalio/activity';
import { ScheduleNotFoundError } from '@temporalio/client';
import { z } from 'zod';
import { installed } from '../core/environment/installation.js';
import { settingsVariables } from '../core/environment/settings.js';
import { failuresOf, isAtRest } from '../core/jobs/state.js';
import { diskQueue } from '../core/temporal/queues.js';
import { scheduleId } from '../core/temporal/schedules.js';
import { getJob } from '../db/jobs/jobs.js';
import { queueFailedRun } from '../db/jobs/notices.js';
import { readSchedules, recordRun } from '../db/jobs/schedules.js';
import { readStatus } from '../db/jobs/status.js';
import type { Ledger } from '../db/postgres/query.js';
import type { RunStep } from '../schema/jobs/schedule.js';
import type { JobStatus, Reason } from '../schema/jobs/status.js';
import type { Services } from './services.js';

const POLL_EVERY = 1000;

const printedError = z.object({
  error: z.object({ code: z.string(), message: z.string(), remedy: z.string() }),
});

export function awaitTurn(services: Services, jobId: string): Promise<RunStep> {
  return whenAtRest(services, jobId, async (status) => {
    const failure = stoppage(status);
    if (failure !== null) await recordFailedRun(services.ledger, jobId, failure);
    return failure;
  });
}

export function awaitOutcome(services: Services, jobId: string): Promise<RunStep> {
  return whenAtRest(services, jobId, async (status) => {
    const failure = stoppage(status) ?? failedRecords(status);
    await recordRun(services.ledger.db, jobId, failure);
    return failure;
  });
}

/**
 * The command reads the input, in a process of its own: parsing a large file here would starve the worker's
 * heartbeats. It is given no key, and if it is cut short it has stored nothing.
 */
export async function rereadInput({ ledger, settings, draining }: Services, jobId: string): Promise<RunStep> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|TEMPORAL)_/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    ...settingsVariables(settings),
  };
  const args = [installed('dist/cli/main.js'), 'schedule', 'reread', jobId, '--json'];
  const signal = untilStopped(draining);
  try {
    await promisify(execFile)(process.execPath, args, { env, signal });
    return { kind: 'ok', diskQueue: diskQueue(ledger.id, settings.host) };
  } catch (error) {
    signal.throwIfAborted();
    const failure = failureOf(error as Ending);
    await recordFailedRun(ledger, jobId, failure);
    return failed(failure);
  }
}

/** For a run that has left its job as it was, so that the job has no stop of its own to tell of. */
function recordFailedRun(ledger: Ledger, jobId: string, failure: Reason): Promise<void> {
  return ledger.transaction(async (tx) => {
    await recordRun(tx, jobId, failure);
    if ((await getJob(tx, jobId)).options.notify !== undefined)
      await queueFailedRun(tx, jobId, { code: failure.code, at: Date.now() });
  });
}

/** A run that a person cancels or terminates must not go on to submit its input, and spend. */
function untilStopped(draining: AbortSignal): AbortSignal {
  return AbortSignal.any([draining, cancellationSignal()]);
}

interface Ending {
  stdout?: string;
  code?: number | string | null;
  signal?: string | null;
}

function failureOf({ stdout = '', code, signal }: Ending): Reason {
  try {
    return printedError.parse(JSON.parse(stdout)).error;
  } catch {
    return {
      code: 'reading-failed',
      message: `The process that reads the input ended with ${signal ?? code}.`,
      remedy: "Run the same input with `stint run` on the folder's host to see why.",
    };
  }
}

async function whenAtRest(
  { ledger, draining }: Services,
  jobId: string,
  judge: (status: JobStatus) => Promise<Reason | null>,
): Promise<RunStep> {
  const signal = untilStopped(draining);
  for (; ; await setTimeout(POLL_EVERY, undefined, { signal })) {
    const [schedule] = await readSchedules(ledger.db, jobId);
    if (schedule === undefined) return retire(jobId);
    const status = await readStatus(ledger.db, jobId);
    if (!isAtRest(status)) continue;
    const failure = await judge(status);
    return failure === null
      ? { kind: 'ok', diskQueue: diskQueue(ledger.id, schedule.host) }
      : failed(failure);
  }
}

/** The ledger has no such schedule, as when its job has been deleted, so Temporal's goes too. */
async function retire(jobId: string): Promise<RunStep> {
  await getClient()
    .schedule.getHandle(scheduleId(jobId))
    .delete()
    .catch((error) => error instanceof ScheduleNotFoundError || Promise.reject(error));
  return { kind: 'removed' };
}

function failed({ code }: Reason): RunStep {
  log.warn('a scheduled run failed', { error: code });
  return { kind: 'failed', code };
}

function stoppage({ id, state, reason }: JobStatus): Reason | null {
  if (state === 'complete') return null;
  if (state === 'waiting') return reason;
  return {
    code: `job-${state}`,
    message: `The job is ${state}, and a schedule never resumes a job.`,
    remedy: `\`stint status ${id}\` says what to do. Once the job is complete, the next run goes ahead.`,
  };
}

function failedRecords(status: JobStatus): Reason | null {
  const [{ id }, count] = [status, failuresOf(status)];
  if (count === 0) return null;
  return {
    code: 'failed-records',
    message: `The job is complete, but ${count} of its records or groups failed.`,
    remedy: `\`stint status ${id}\` gives the causes, and \`stint retry ${id}\` sends them again.`,
  };
}
