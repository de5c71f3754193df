import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as control from '../../client/jobs/control.js';
import { parseOptions } from '../../client/jobs/options.js';
import { startRepair } from '../../client/jobs/repair.js';
import { isRebuilding, status } from '../../client/jobs/watch.js';
import { NOTHING_TO_RETRY } from '../../core/jobs/controls.js';
import { FOUND_FOLDER } from '../../core/jobs/folder-marker.js';
import type { Options } from '../../schema/jobs/options.js';
import { EXIT } from '../exit.js';
import { follow, printStatus } from '../follow.js';
import { type Flags, note, result, warn } from '../output.js';
import { type Context, waitFor, withJob } from '../services.js';
import { reportText } from '../view/report.js';
import { jobName, nextMove } from '../view/status.js';
import { counted, shortPath } from '../view/text.js';
import { followRewrite } from './changes.js';

type GoFlags = Flags & Options & { detach?: boolean };

async function showAtRest(context: Context, jobId: string, flags: Flags): Promise<number> {
  if (!(await waitFor(async () => (await status(context.session, jobId)).settled))) {
    note('No new call will be made. Some are still in flight, and their answers will be kept.');
  }
  await printStatus(context, await status(context.session, jobId), flags);
  return EXIT.ok;
}

export function pause(name: string, flags: Flags): Promise<number> {
  return withJob(name, 'offer', async (context, jobId) => {
    await control.pause(context.session, jobId);
    return showAtRest(context, jobId, flags);
  });
}

export function cancel(name: string, flags: Flags): Promise<number> {
  return withJob(name, 'offer', async (context, jobId) => {
    await control.cancel(context.session, jobId);
    return showAtRest(context, jobId, flags);
  });
}

export function resume(name: string, { json, detach, ...limits }: GoFlags): Promise<number> {
  return withJob(name, 'replace', async (context, jobId) => {
    const since = (await status(context.session, jobId)).checkpoint?.id ?? 0;
    await control.resume(context.session, jobId, parseOptions(limits));
    return follow(context, jobId, { json, detach, since, pauses: true });
  });
}

export function retry(name: string, { json, detach, ...limits }: GoFlags): Promise<number> {
  return withJob(name, 'replace', async (context, jobId) => {
    const before = await status(context.session, jobId);
    const queued = await control.retry(context.session, jobId, parseOptions(limits));
    note(queued === 0 ? NOTHING_TO_RETRY : `Retrying ${counted(queued, 'record')}.`);
    if (queued === 0) return printStatus(context, before, { json });
    return follow(context, jobId, { json, detach, since: before.checkpoint?.id ?? 0, pauses: true });
  });
}

export function verify(name: string, flags: Flags): Promise<number> {
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const report = await control.verify(session, jobId);
    result(flags, report, reportText(report));
    const job = await status(session, jobId);
    if (!report.ok && job.agent !== null)
      note(job.state === 'halted' ? nextMove(job) : 'The job has ended, so these changes do not halt it.');
    else if (!report.ok) note(`To keep a copy of these files and rebuild them: stint repair ${jobName(job)}`);
    else if (job.state === 'halted') note(`The job is still halted. To go on: stint resume ${jobName(job)}`);
    return report.ok ? EXIT.ok : EXIT.halted;
  });
}

export function repair(name: string, flags: Flags & { accept?: boolean }): Promise<number> {
  return withJob(name, 'replace', async (context, jobId) => {
    const { session } = context;
    const begun = await startRepair(session, jobId, flags.accept === true);
    if (begun.kind === 'needless') {
      note('The files are as Stint left them, so there is nothing to repair.');
      await printStatus(context, await status(session, jobId), flags);
      return EXIT.ok;
    }

    if (begun.kind === 'workspace') return followRewrite(context, jobId, begun.asked, flags);
    if (flags.accept) note(`Accepted corrections to ${counted(begun.corrected, 'record')}.`);
    if (begun.setAside)
      warn(
        'The revision that was waiting to start has been set aside. Run the job again to make it, with the corrections.',
      );
    const rebuilt = await waitFor(async () => !(await isRebuilding(session, jobId)));
    if (rebuilt) {
      const found = join((await status(session, jobId)).out, FOUND_FOLDER);
      note(
        `Rebuilt the files from the ledger.${existsSync(found) ? ` What was there is kept in ${shortPath(found)}.` : ''}`,
      );
      note(reportText(await control.verify(session, jobId)));
    } else {
      note('The files are still being rebuilt.');
    }
    const during = await status(session, jobId);
    const nothingToBuy = during.done === during.total && during.pass === null;
    if (rebuilt && nothingToBuy) await waitFor(async () => (await status(session, jobId)).settled);
    const after = await status(session, jobId);
    await printStatus(context, after, flags);
    return after.state === 'halted' ? EXIT.halted : EXIT.ok;
  });
}
