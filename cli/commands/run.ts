import { basename, join, resolve } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { briefOf, needsKey, noKeyError } from '../../client/brief.js';
import { markedJob } from '../../client/folders.js';
import { readJobFile } from '../../client/job-file.js';
import { mergeOptions, parseOptions, type Remembered } from '../../client/options.js';
import type { Submission } from '../../client/submit.js';
import { accessFrom } from '../../schema/endpoint.js';
import { usageError } from '../../schema/errors.js';
import type { Options } from '../../schema/options.js';
import { findStack } from '../../workers/stack/index.js';
import { EXIT } from '../exit.js';
import { type Flags, note, result, warn } from '../output.js';
import { withServices } from '../services.js';
import { inputTable } from '../view/inputs.js';
import { announcement, changesText, estimateText } from '../view/submission.js';

/** In a terminal, a run that is expected to cost more is confirmed first. */
const ASK_ABOVE_DOLLARS = 5;

interface RunFlags extends Flags, Options {
  out?: string;
  job?: string;
  rule?: string[];
  detach?: boolean;
  sample?: number;
  estimate?: boolean;
  yes?: boolean;
  prune?: boolean;
  dropCorrections?: boolean;
}

export async function run(inputs: string[], flags: RunFlags): Promise<number> {
  const { json, detach, yes, out = defaultOut(inputs), job, rule: rules, ...rest } = flags;
  const { sample, estimate, prune, dropCorrections, ...given } = rest;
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

  async function confirm(submission: Submission): Promise<boolean> {
    const { counts, changes, model, report, warnings } = submission;
    note(inputTable(report));
    for (const warning of [...report.warnings, ...warnings]) warn(warning);
    const preview = [changesText(submission), estimateText(submission)].filter(Boolean).join('\n');
    if (estimate)
      result(
        flags,
        { records: counts.total, answered: counts.done, changes, model, ...submission.estimate },
        preview,
      );
    else note(preview);
    return estimate || yes || isAffordable(submission) || agrees();
  }

  const loading = Promise.all([
    import('../../client/submit.js'),
    import('../follow.js'),
    import('./sample.js'),
  ]);
  return withServices(estimate ? 'offer' : 'replace', async (context) => {
    const [{ submit }, { follow }, { followSample }] = await loading;
    const submission = await submit(context.session, {
      inputs,
      out,
      ...asked,
      sample,
      estimate,
      prune,
      dropCorrections,
      confirm,
    });
    if (submission === null) return estimate ? EXIT.ok : declined();
    if (sample !== undefined) return followSample(context, submission.jobId, flags);

    note(announcement(submission, out));
    const link = context.linkTo({ id: submission.jobId, kind: 'batch' });
    if (link !== null && !detach) note(`Temporal UI: ${link}`);
    return follow(context, submission.jobId, { json, detach, since: submission.lastReport, pauses: true });
  });
}

function defaultOut([first = '-']: string[]): string {
  const name = first === '-' ? 'stdin' : basename(resolve(first.replace(/[*?[{].*/s, '') || '.'));
  return join('stint-out', name.replace(/(?<=.)(\.\w{1,7}){1,2}$/, ''));
}

/** Spares a new user the start of the stack when nothing could be run on it. */
async function requireModel(out: string, asked: Remembered): Promise<void> {
  const access = accessFrom(process.env);
  if (access.key !== null || markedJob(out) !== null) return;
  const brief = briefOf(mergeOptions(undefined, asked, access));
  if (needsKey(access, brief.endpoint) && (await findStack(process.env)) === null) throw noKeyError(brief);
}

function isAffordable({ estimate, budget }: Submission): boolean {
  return Math.min(estimate.dollars ?? 0, budget ?? Number.POSITIVE_INFINITY) <= ASK_ABOVE_DOLLARS;
}

/** Without a terminal nothing prompts. */
async function agrees(): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((done) => terminal.on('close', () => done('')));
  const answer = await Promise.race([
    terminal.question(`That is over $${ASK_ABOVE_DOLLARS}. Go on? [y/N] `).catch(() => ''),
    closed,
  ]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

function declined(): number {
  note('Nothing was started. --sample 20 tries a few records; --budget caps the spend.');
  return EXIT.needsPerson;
}
