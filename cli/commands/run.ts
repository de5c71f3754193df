import { basename, join, relative, resolve } from 'node:path';
import type { Submission } from '../../client/batch/submit.js';
import { markedJob } from '../../client/jobs/folders.js';
import { labelsFrom, readJobFile } from '../../client/jobs/job-file.js';
import { parseOptions } from '../../client/jobs/options.js';
import { usageError } from '../../core/errors.js';
import { sha256 } from '../../core/hash.js';
import type { Options } from '../../schema/jobs/options.js';
import { limitHeapGrowth } from '../../workers/heap.js';
import { EXIT } from '../exit.js';
import { type Flags, note, result, warn } from '../output.js';
import { withServices } from '../services.js';
import { requireKey, submitIfAgreed } from '../submit.js';
import { inputTable } from '../view/inputs.js';
import { announcement, changesText, estimateText, rememberedText } from '../view/submission.js';

interface RunFlags extends Flags, Options {
  out?: string;
  job?: string;
  rule?: string[];
  detach?: boolean;
  sample?: number;
  until?: string;
  estimate?: boolean;
  yes?: boolean;
  prune?: boolean;
  reset?: boolean;
  dropCorrections?: boolean;
}

export async function run(inputs: string[], flags: RunFlags): Promise<number> {
  const { json, detach, yes, out = defaultOut(inputs), job, rule: rules, ...rest } = flags;
  const { sample, until, estimate, prune, dropCorrections, reset, ...given } = rest;
  if (sample !== undefined && detach) {
    throw usageError(
      'bad-usage',
      '--sample shows its answers when it ends, so it cannot be detached.',
      'Leave out --detach.',
    );
  }
  const asked = {
    options: parseOptions({ ...given, rules, labels: labelsFrom(given.labels, '.') }),
    jobFile: job === undefined ? null : readJobFile(job),
  };
  if (!estimate && markedJob(out) === null)
    await requireKey('batch', { ...asked.jobFile?.options, ...asked.options });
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

  const loading = Promise.all([
    import('../../client/batch/submit.js'),
    import('../follow.js'),
    import('./sample.js'),
    import('../../client/jobs/watch.js'),
  ]);
  return withServices(async (context) => {
    const [{ submitBatch }, { follow }, { followSample }, { status }] = await loading;
    const order = { inputs, out, ...asked, sample, until, estimate, prune, dropCorrections, reset };
    const submission = await submitIfAgreed<Submission>({
      yes,
      detach,
      cost: { quote: (each) => each, show, cheaper: '--sample 20 tries a few records' },
      submit: (agreed) => submitBatch(context.session, { ...order, ...agreed }),
    });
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
