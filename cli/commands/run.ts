import { basename, join, resolve } from 'node:path';
import { briefOf, mergeOptions, needsKey, noKeyError, parseOptions } from '../../client/brief.js';
import { markedJob } from '../../client/folders.js';
import type { Submission } from '../../client/submit.js';
import { accessFrom } from '../../schema/endpoint.js';
import type { Options } from '../../schema/options.js';
import { findStack } from '../../workers/stack/index.js';
import { type Flags, note, warn } from '../output.js';
import { withServices } from '../services.js';
import { inputTable } from '../view/inputs.js';
import { count, counted, shortPath } from '../view/text.js';

type RunFlags = Flags & Options & { out?: string; detach?: boolean; rule?: string[] };

export async function run(inputs: string[], flags: RunFlags): Promise<number> {
  const { json, detach, out = defaultOut(inputs), rule: rules, ...given } = flags;
  const options = parseOptions({ ...given, rules });
  await requireModel(out, options);

  const loading = Promise.all([import('../../client/submit.js'), import('../follow.js')]);
  return withServices('replace', async (context) => {
    const [{ submit }, { follow }] = await loading;
    const submission = await submit(context.session, { inputs, out, options });
    note(inputTable(submission.report));
    for (const warning of [...submission.report.warnings, ...submission.warnings]) warn(warning);
    note(announcement(submission, out));
    const link = context.linkTo(submission.jobId);
    if (link !== null && !detach) note(`Temporal UI: ${link}`);
    return follow(context, submission.jobId, { json, detach, since: submission.lastReport, pauses: true });
  });
}

function defaultOut([first = '-']: string[]): string {
  const name = first === '-' ? 'stdin' : basename(resolve(first.replace(/[*?[{].*/s, '') || '.'));
  return join('stint-out', name.replace(/(?<=.)(\.\w{1,7}){1,2}$/, ''));
}

/** Spares a new user the start of the stack when nothing could be run on it. */
async function requireModel(out: string, options: Options): Promise<void> {
  const access = accessFrom(process.env);
  const brief = briefOf(mergeOptions({}, options, access));
  if (access.key !== null || !needsKey(access, brief.endpoint) || markedJob(out) !== null) return;
  if ((await findStack(process.env)) === null) throw noKeyError(brief);
}

function announcement({ jobId, outcome, revision, changes, counts }: Submission, out: string): string {
  const answered = counts.ok + counts.duplicate;
  const reused = answered > 0 ? `; ${counted(answered, 'record')} answered from the ledger` : '';
  if (outcome === 'created') return `Started job ${jobId}, writing to ${shortPath(out)}${reused}.`;
  if (changes === null) return `Attached to job ${jobId}: the input and the brief have not changed.`;
  const { added, changed, removed } = changes;
  return `Revision ${revision} of job ${jobId}: ${count(added)} added, ${count(changed)} changed, ${count(removed)} removed${reused}.`;
}
