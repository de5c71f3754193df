import { basename, join, relative, resolve } from 'node:path';
import type { Submission } from '../../client/batch/submit.js';
import { markedJob, storedInputs } from '../../client/jobs/folders.js';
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
import { inputTable, readProgress } from '../view/inputs.js';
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

export async function run(named: string[], flags: RunFlags): Promise<number> {
  if (named.length === 0 && flags.out === undefined)
    throw usageError(
      'bad-usage',
      'No input was named.',
      "Name files, folders or globs, or give --out alone to read a job's input again.",
    );
  const { json, detach, yes, out = defaultOut(named, flags.query), job, rule: rules, ...rest } = flags;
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
  if (!estimate && named.length > 0 && markedJob(out) === null)
    await requireKey('batch', { ...asked.jobFile?.options, ...asked.options });
  limitHeapGrowth();

  const progress = readProgress();
  function show(submission: Submission): boolean {
    progress.clear();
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
    const [{ rememberedInputs, submitBatch }, { follow }, { followSample }, { status }] = await loading;
    const inputs = named.length > 0 ? named : await rememberedInputs(context.session, out);
    const order = {
      inputs,
      out,
      onProgress: progress.show,
      ...asked,
      sample,
      until,
      estimate,
      prune,
      dropCorrections,
      reset,
    };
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
function defaultOut(given: string[], query = ''): string {
  const inputs = storedInputs(given);
  const [first = '-'] = inputs;
  const name = first === '-' ? 'stdin' : basename(resolve(first.replace(/[*?[{].*/s, '') || '.'));
  const mark = sha256(JSON.stringify(inputs.map((input) => relative('', input))) + query).toString(
    'hex',
    0,
    2,
  );
  return join('stint-out', `${name.replace(/(?<=.)(\.\w{1,7}){1,2}$/, '')}-${mark}`);
}
