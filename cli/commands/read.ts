import * as client from '../../client/jobs/watch.js';
import { KINDS } from '../../core/jobs/kinds.js';
import { dollarText } from '../../core/text/money.js';
import type { JobStatus } from '../../schema/jobs/status.js';
import { EXIT } from '../exit.js';
import { follow, printStatus } from '../follow.js';
import { colors, type Flags, note, plain, result } from '../output.js';
import { withJob, withServices } from '../services.js';
import { stateText } from '../view/status.js';
import { columns, count, counted, shortPath } from '../view/text.js';

function folderText({ kind, out, model, agent }: JobStatus): string {
  const { noun, folder } = KINDS[kind];
  if (folder !== null) return shortPath(out) + (agent?.branch ? ` (${agent.branch.name})` : '');
  return colors.dim(out === '' ? `(${noun} of ${plain(model)})` : `(${noun} for ${shortPath(out)})`);
}

export function list(flags: Flags): Promise<number> {
  return withServices(async ({ session, attention }) => {
    const jobs = await client.list(session);
    const header = [
      'Job',
      'State',
      'Done',
      'Total',
      'Failed',
      'Checks',
      'Spent',
      'Started (UTC)',
      'Folder',
    ].map(colors.dim);
    const rows = jobs.map((job) => [
      job.id,
      stateText(job.state),
      ...(job.agent === null
        ? [job.done, job.total, job.failed].map(count)
        : [counted(job.agent.turns, 'turn'), '', '']),
      job.agent?.checks.length
        ? `${job.agent.checks.filter(({ passed }) => passed).length}/${job.agent.checks.length}`
        : '',
      job.spend.dollars === null ? '' : dollarText(job.spend.dollars),
      job.createdAt.slice(0, 16).replace('T', ' '),
      folderText(job),
    ]);
    result(
      flags,
      jobs,
      jobs.length === 0
        ? 'No jobs yet. `stint run --help` shows how to start one.'
        : columns([header, ...rows], [2, 3, 4, 5, 6]),
    );
    if (jobs.length > 0 && attention !== null && !flags.json) note(`Needs attention: ${attention}`);
    return EXIT.ok;
  });
}

export function status(name: string, flags: Flags): Promise<number> {
  return withJob(name, 'offer', async (context, jobId) =>
    printStatus(context, await client.status(context.session, jobId), flags),
  );
}

export function watch(name: string, flags: Flags): Promise<number> {
  return withJob(name, 'offer', async (context, jobId) => {
    const since = (await client.status(context.session, jobId)).checkpoint?.id ?? 0;
    return follow(context, jobId, { ...flags, since, pauses: false });
  });
}
