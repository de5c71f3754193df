import { noKey } from '../../client/agent/submit.js';
import { parseOptions } from '../../client/jobs/options.js';
import { type ProbeSubmission, parseGrid, probeOptions, submitProbe } from '../../client/probe/submit.js';
import { accessFrom } from '../../providers/access.js';
import { ANTHROPIC_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Grid } from '../../schema/probe/plan.js';
import { findStack } from '../../workers/stack/index.js';
import { submitIfAgreed } from '../confirm.js';
import { EXIT } from '../exit.js';
import { follow } from '../follow.js';
import { holdInterrupt } from '../interrupt.js';
import { type Flags, note, result, warn } from '../output.js';
import { startStack, withServices } from '../services.js';
import { estimateText } from '../view/submission.js';

interface ProbeFlags extends Flags, Options, Partial<Grid> {
  filler?: string[];
  estimate?: boolean;
  yes?: boolean;
  detach?: boolean;
}

export async function probe(flags: ProbeFlags): Promise<number> {
  const { json, detach, yes, estimate, filler = [], ...rest } = flags;
  const { tasks, lengths, depths, trials, seed, ...given } = rest;
  const grid = parseGrid({ tasks, lengths, depths, trials, seed });
  const options = parseOptions(given);
  const access = accessFrom(process.env);
  // Spares a new user the start of the stack when nothing could be run on it.
  const isKeyless = probeOptions(options, access).endpoint === ANTHROPIC_ENDPOINT && access.key === null;
  if (isKeyless && !estimate && (await findStack(process.env)) === null) throw noKey(access);

  function show(submission: ProbeSubmission): boolean {
    for (const warning of submission.warnings) warn(warning);
    const figures = { trials: submission.trials, model: submission.model, ...submission.estimate };
    if (estimate) result(flags, figures, estimateText(submission));
    else if (figures.calls > 0) note(estimateText(submission));
    return !estimate;
  }

  async function prepare(): Promise<void> {
    await startStack('replace');
    if (!detach) holdInterrupt();
  }

  return withServices(async (context) => {
    const submission = await submitIfAgreed({
      yes: yes || estimate,
      cheaper: 'Fewer --trials or --lengths cost less',
      show,
      prepare,
      submit: (confirm, spool) =>
        submitProbe(context.session, { grid, filler, options, estimate, confirm, spool }),
    });
    if (submission === null) return estimate ? EXIT.ok : EXIT.needsPerson;
    const { jobId, outcome } = submission;
    const again = options.fresh ? 'To start over, cancel it first.' : '--fresh measures again.';
    note(
      outcome === 'created'
        ? `Started probe ${jobId}.`
        : `Attached to probe ${jobId}, which has the same model and grid. ${again}`,
    );
    return follow(context, jobId, { json, detach, since: 0, pauses: true });
  });
}
