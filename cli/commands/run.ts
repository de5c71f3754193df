import { basename, join, relative, resolve } from 'node:path';
import { briefOf, needsKey, noKeyError } from '../../client/batch/brief.js';
import type { Submission } from '../../client/batch/submit.js';
import { markedJob } from '../../client/jobs/folders.js';
import { readJobFile } from '../../client/jobs/job-file.js';
import { mergeOptions, parseOptions, type Remembered } from '../../client/jobs/options.js';
import { usageError } from '../../core/errors.js';
import { sha256 } from '../../core/hash.js';
import { accessFrom } from '../../providers/access.js';
import type { Options } from '../../schema/jobs/options.js';
import { limitHeapGrowth } from '../../workers/heap.js';
import { findStack } from '../../workers/stack/index.js';
import { submitIfAgreed } from '../confirm.js';
import { withConsent } from '../consent.js';
import { EXIT } from '../exit.js';
import { holdInterrupt } from '../interrupt.js';
import { type Flags, note, result, warn } from '../output.js';
import { startStack, withServices } from '../services.js';
import { inputTable } from '../view/inputs.js';
import { announcement, changesText, estimateText, rememberedText } from '../view/submission.js';

interface RunFlags extends Flags, Options {
  out?: string;
  job?: string;
  rule?: string[];
  detach?: boolean;
  sample?: number;
  estimate?: boolean;
  yes?: boolean;
  prune?: boolean;
  reset?: boolean;
  dropCorrections?: boolean;
}

export async function run(inputs: string[], flags: RunFlags): Promise<number> {
  const { json, detach, yes, out = defaultOut(inputs), job, rule: rules, ...rest } = flags;
  const { sample, estimate, prune, dropCorrections, reset, ...given } = rest;
  if (sample !== undefined && detach) {
    throw usageError(
      'bad-usage',
      '--sample shows its answers when it ends, so it cannot be detached.',
      'Leave out --detach.',
    );
  }
  const asked = {
    options: parseOptions({ ...given, rules }),
    jobFile: job === undefined ? null : readJobFile(job),
  };
  if (!estimate) await requireModel(out, asked);
  limitHeapGrowth();

  function show(submission: Submission): boolean {
    const { counts, changes, model, report, warnings } = submission;
    note(inputTable(report));
    for (const warning of [...report.warnings, ...warnings]) warn(warning);
    const preview = [rememberedText(submission), changesText(submission), estimateText(submission)]
      .filter(Boolean)
      .join('\n');
    if (estimate)
      result(
        flags,
        {
          records: counts.total,
          answered: counts.done,
          changes,
          model,
          ...submission.estimate,
          budget: submission.budget,
        },
        preview,
      );
    else note(preview);
    return !estimate;
  }

  async function prepare(): Promise<void> {
    // Not before now: a command that fails must not take the key from under a running job.
    await startStack('replace');
    // From here on the job may be running, so Ctrl-C is kept for the follower, which pauses it.
    if (!detach) holdInterrupt();
  }

  const loading = Promise.all([
    import('../../client/batch/submit.js'),
    import('../follow.js'),
    import('./sample.js'),
    import('../../client/jobs/watch.js'),
  ]);
  return withServices(async (context) => {
    const [{ submit }, { follow }, { followSample }, { status }] = await loading;
    const order = { inputs, out, ...asked, sample, estimate, prune, dropCorrections, reset };
    const submission = await withConsent(yes, (consent) =>
      submitIfAgreed({
        yes: yes || estimate,
        cheaper: '--sample 20 tries a few records',
        show,
        prepare,
        submit: (confirm, spool) => submit(context.session, { ...order, consent, confirm, spool }),
      }),
    );
    if (submission === null) return estimate ? EXIT.ok : EXIT.needsPerson;
    if (sample !== undefined) return followSample(context, submission.jobId, flags);

    note(announcement(submission, out));
    const link = context.linkTo(await status(context.session, submission.jobId));
    if (link !== null && !detach) note(`Temporal UI: ${link}`);
    return follow(context, submission.jobId, { json, detach, since: submission.lastReport, pauses: true });
  });
}

/** Named after the first input, and different for inputs that only share its name. */
function defaultOut(inputs: string[]): string {
  const [first = '-'] = inputs;
  const name = first === '-' ? 'stdin' : basename(resolve(first.replace(/[*?[{].*/s, '') || '.'));
  const mark = sha256(JSON.stringify(inputs.map((input) => relative('', input)))).toString('hex', 0, 2);
  return join('stint-out', `${name.replace(/(?<=.)(\.\w{1,7}){1,2}$/, '')}-${mark}`);
}

/** Spares a new user the start of the stack when nothing could be run on it. */
async function requireModel(out: string, asked: Remembered): Promise<void> {
  const access = accessFrom(process.env);
  if (access.key !== null || markedJob(out) !== null) return;
  const brief = briefOf(mergeOptions(undefined, asked, access));
  if (needsKey(access, brief.endpoint) && (await findStack(process.env)) === null) throw noKeyError(brief);
}
