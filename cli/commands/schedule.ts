import {
  addSchedule,
  listSchedules,
  removeSchedule,
  rereadInput,
  runSchedule,
} from '../../client/jobs/schedules.js';
import { status } from '../../client/jobs/watch.js';
import { Session } from '../../client/session.js';
import { settingsFrom } from '../../core/environment/settings.js';
import { pickVariables } from '../../core/environment/variables.js';
import { EXIT, exitCodeOf } from '../exit.js';
import { type Flags, note, result } from '../output.js';
import { startStack, withJob, withServices } from '../services.js';
import { schedulesText } from '../view/schedules.js';
import { estimateText } from '../view/submission.js';
import { count, counted } from '../view/text.js';

interface AddFlags extends Flags {
  out: string;
  cron: string;
  timeZone?: string;
}

export function add(inputs: string[], flags: AddFlags): Promise<number> {
  const { out, cron, timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC' } = flags;
  return withServices(async ({ session }) => {
    // The workers will not have this terminal's password, unless the ledger needs it too.
    if (URL.canParse(session.settings.databaseUrl) && new URL(session.settings.databaseUrl).password !== '')
      delete process.env.PGPASSWORD;
    const { schedule, preview } = await addSchedule(session, { inputs, out, cron, timeZone });
    const { pids } = await startStack('replace');
    const { changes, counts, estimate } = preview;
    const difference =
      changes === null
        ? 'as the job has them'
        : `${count(changes.added)} added, ${count(changes.changed)} changed and ${count(changes.removed)} removed since the last run`;
    note(`The input now has ${counted(counts.total, 'record')}, ${difference}.`);
    if (estimate.calls > 0) note(estimateText(preview));
    if (pids.supervisor !== null)
      note('Stint stays up for the schedule. After a reboot or `stint down`, nothing runs until `stint up`.');
    result(flags, schedule, schedulesText([schedule]));
    return EXIT.ok;
  });
}

export function list(flags: Flags): Promise<number> {
  return withServices(async ({ session }) => {
    const schedules = await listSchedules(session);
    result(
      flags,
      schedules,
      schedulesText(schedules) || 'No schedules. `stint schedule add --help` shows how to add one.',
    );
    return EXIT.ok;
  });
}

export function run(name: string, flags: Flags): Promise<number> {
  return withJob(name, 'replace', async ({ session }, job) => {
    note('Waiting for the run to end. It goes on if you stop waiting.');
    const schedule = await runSchedule(session, job);
    result(flags, schedule, schedulesText([schedule]));
    if (!schedule.lastRun?.failure) return EXIT.ok;
    // The run failed. If the job itself is fine, its new input was refused, which is a usage error.
    return exitCodeOf(await status(session, job)) || EXIT.usage;
  });
}

export function remove(name: string, flags: Flags): Promise<number> {
  return withJob(name, 'offer', async ({ session }, job) => {
    const removed = await removeSchedule(session, job);
    result(
      flags,
      { job, removed },
      removed ? `Removed the schedule of job ${job}.` : `Job ${job} has no schedule.`,
    );
    return EXIT.ok;
  });
}

/** A worker runs this in a child process, passing its own database and Temporal settings. */
export async function reread(jobId: string): Promise<number> {
  const session = await Session.open(
    await settingsFrom(process.env),
    pickVariables(process.env, ['STINT_HOME']),
  );
  await rereadInput(session, jobId).finally(() => session.close());
  return EXIT.ok;
}
