/** Recurring runs. The ledger says what a run reads, and a Temporal Schedule says when. */
import { setTimeout } from 'node:timers/promises';
import type { Client, ScheduleDescription } from '@temporalio/client';
import { messageOf, StintError, serviceError, usageError } from '../../core/errors.js';
import { hasRecords, requireKind } from '../../core/jobs/kinds.js';
import { scheduleId, scheduleOptions } from '../../core/temporal/schedules.js';
import { anyWorkerOn } from '../../db/hosts/workers.js';
import { deleteSchedule, readSchedules, type Schedule, saveSchedule } from '../../db/jobs/schedules.js';
import { only } from '../../db/postgres/query.js';
import type { ScheduleStatus } from '../../schema/jobs/schedule.js';
import { type Order, type Submission, submitBatch } from '../batch/submit.js';
import type { Session } from '../session.js';
import { jobOfFolder, requireWorker } from './find.js';
import { canonical, storedInputs } from './folders.js';

interface Recurrence {
  /** Relative to this process's working folder. */
  inputs: string[];
  out: string;
  cron: string;
  timeZone: string;
}

const TIMEOUT_MS = 30_000;
const POLL_EVERY = 250;
const AS_REMEMBERED = { options: {}, jobFile: null } satisfies Partial<Order>;

/** Sets the schedule of a folder's job, replacing any other. `preview` is what a run would do now. */
export async function addSchedule(
  session: Session,
  given: Recurrence,
): Promise<{ schedule: ScheduleStatus; preview: Submission }> {
  const { ledger } = session;
  // A scheduled run has no password from its address, so neither has the trial.
  const recurrence = { ...given, inputs: storedInputs(given.inputs) };
  const { inputs, cron, timeZone } = recurrence;
  const preview = await previewRun(session, recurrence);
  const { jobId } = preview;
  const id = scheduleId(jobId);
  const options = scheduleOptions(ledger.id, { jobId, cron, timeZone });

  // The schedule is created paused, so that Temporal validates the cron expression first, and starts no run until the
  // ledger is updated.
  const namespaceId = await withTemporal(session, async (client) => {
    const paused = { ...options, state: { paused: true } };
    const isNew = (await describe(client, jobId)) === null;
    const saved = isNew ? client.schedule.create(paused) : client.schedule.getHandle(id).update(() => paused);
    await saved.catch((error) =>
      Promise.reject(error instanceof TypeError ? badTimes(recurrence, error) : error),
    );
    const { namespace } = session.settings;
    return (await client.workflowService.describeNamespace({ namespace })).namespaceInfo?.id ?? '';
  });
  const timer = { namespaceId, paused: false };
  await saveSchedule(ledger.db, { jobId, inputs, cwd: process.cwd(), cron, timeZone, timer });
  await withTemporal(session, (client) =>
    client.schedule.getHandle(id).unpause('Set by `stint schedule add`.'),
  );
  return { schedule: only(await listSchedules(session, jobId)), preview };
}

async function previewRun(session: Session, { inputs, out }: Recurrence): Promise<Submission> {
  if (inputs.includes('-'))
    throw usageError('bad-usage', 'A scheduled run has no stdin to read.', 'Name files, folders or globs.');
  const job = await jobOfFolder(session.ledger.db, session.settings.host, canonical(out));
  if (job === undefined) {
    throw usageError(
      'no-such-job',
      `${out} is not the output folder of a job, and a schedule repeats a job with the options of its last run.`,
      'Run it once with `stint run`, giving the same input and --out, and then add the schedule.',
    );
  }
  requireKind(job, hasRecords);
  const previews: Submission[] = [];
  async function confirm(submission: Submission): Promise<boolean> {
    previews.push(submission);
    return false;
  }
  await submitBatch(session, { ...AS_REMEMBERED, inputs, out, estimate: true, confirm });
  return only(previews);
}

function badTimes({ cron, timeZone }: Recurrence, error: Error): StintError {
  return usageError(
    'bad-schedule',
    `Temporal cannot schedule "${cron}" in ${timeZone}: ${error.message}.`,
    "Give --cron five fields, such as '0 3 * * *', or '@daily' or '@every 6h', and --time-zone a name such as Europe/Paris.",
  );
}

/** All of them, or that of one job. */
export async function listSchedules(session: Session, jobId?: string): Promise<ScheduleStatus[]> {
  const schedules = await readSchedules(session.ledger.db, jobId);
  return Promise.all(schedules.map((schedule) => statusOf(session, schedule)));
}

async function statusOf(session: Session, schedule: Schedule): Promise<ScheduleStatus> {
  const { jobId, out, host, inputs, cwd, cron, timeZone, ranAt, failure } = schedule;
  const timer = await withTemporal(session, (client) => describe(client, jobId));
  const next = timer === null || timer.state.paused ? undefined : timer.info.nextActionTimes[0];
  return {
    job: jobId,
    out,
    host,
    inputs,
    cwd,
    cron,
    timeZone,
    state: stateOf(timer, await anyWorkerOn(session.ledger.db, host)),
    nextRun: next?.toISOString() ?? null,
    lastRun: ranAt && { endedAt: ranAt.toISOString(), failure },
  };
}

function stateOf(timer: ScheduleDescription | null, hostIsUp: boolean): ScheduleStatus['state'] {
  if (timer === null) return 'missing';
  if (timer.state.paused) return 'paused';
  if (!hostIsUp) return 'waiting';
  return timer.info.runningActions.length > 0 ? 'running' : 'active';
}

/** Starts a run now, paused or not, and waits for its end. If one is under way, this one follows it. */
export async function runSchedule(session: Session, jobId: string): Promise<ScheduleStatus> {
  const look = async (): Promise<ScheduleDescription['info']> => {
    const timer = await withTemporal(session, (client) => describe(client, jobId));
    if (timer !== null) return timer.info;
    throw usageError('no-schedule', `Job ${jobId} has no schedule.`, 'Add one with `stint schedule add`.');
  };
  let info = await look();
  await requireWorker(session, jobId);
  const before = info.numActionsTaken;
  await withTemporal(session, (client) => client.schedule.getHandle(scheduleId(jobId)).trigger('BUFFER_ONE'));
  for (; info.numActionsTaken === before; info = await look()) await setTimeout(POLL_EVERY);

  const { workflowId, firstExecutionRunId } = only(info.recentActions.slice(-1)).action.workflow;
  const run = (await session.temporal()).workflow.getHandle(workflowId, firstExecutionRunId);
  const { ApplicationFailure } = await import('@temporalio/client');
  await run.result().catch((error: unknown) => {
    // The ledger says why a run has failed.
    if (error instanceof Error && error.cause instanceof ApplicationFailure) return;
    const message = `The run did not finish: ${messageOf(error)}`;
    throw serviceError('run-interrupted', message, '`stint schedule list` shows its state.', error);
  });
  return only(await listSchedules(session, jobId));
}

/** Leaves the job as it is, running or not. Returns whether it had a schedule. */
export async function removeSchedule(session: Session, jobId: string): Promise<boolean> {
  const wasInTemporal = await withTemporal(session, async (client) => {
    if ((await describe(client, jobId)) === null) return false;
    await client.schedule.getHandle(scheduleId(jobId)).delete();
    return true;
  });
  return (await deleteSchedule(session.ledger.db, jobId)) || wasInTemporal;
}

/** Submits a schedule's input, as `stint run` would. It changes the working folder, so it needs its own process. */
export async function rereadInput(session: Session, jobId: string): Promise<void> {
  const [schedule] = await readSchedules(session.ledger.db, jobId);
  if (schedule === undefined) return;
  const { inputs, out, cwd } = schedule;
  const remedy = 'Add the schedule again, or remove it.';
  try {
    process.chdir(cwd);
  } catch (error) {
    throw usageError(
      'schedule-folder-gone',
      `The schedule was added in ${cwd}, which cannot be entered.`,
      remedy,
      error,
    );
  }
  async function confirm(submission: Submission): Promise<boolean> {
    if (submission.jobId === jobId) return true;
    throw usageError('foreign-output', `${out} is no longer the output folder of job ${jobId}.`, remedy);
  }
  await submitBatch(session, { ...AS_REMEMBERED, inputs, out, unattended: true, confirm });
}

async function describe(client: Client, jobId: string): Promise<ScheduleDescription | null> {
  const { ScheduleNotFoundError } = await import('@temporalio/client');
  return client.schedule
    .getHandle(scheduleId(jobId))
    .describe()
    .catch((error) => (error instanceof ScheduleNotFoundError ? null : Promise.reject(error)));
}

async function withTemporal<T>(session: Session, use: (client: Client) => Promise<T>): Promise<T> {
  const client = await session.temporal();
  try {
    return await client.withDeadline(Date.now() + TIMEOUT_MS, () => use(client));
  } catch (error) {
    if (error instanceof StintError) throw error;
    throw serviceError(
      'temporal-unreachable',
      `Cannot use Temporal's schedules: ${messageOf((error instanceof Error && error.cause) || error)}`,
      'Check the service with `stint doctor`, and run the command again.',
      error,
    );
  }
}
