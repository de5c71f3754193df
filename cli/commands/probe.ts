import { parseOptions } from '../../client/jobs/options.js';
import { type ProbeSubmission, parseGrid, probeOptions, submitProbe } from '../../client/probe/submit.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Grid } from '../../schema/probe/plan.js';
import { EXIT } from '../exit.js';
import { follow } from '../follow.js';
import { type Flags, note, result, warn } from '../output.js';
import { withServices } from '../services.js';
import { requireKey, submitIfAgreed } from '../submit.js';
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
  const inForce = probeOptions(options, process.env);
  if (!estimate) await requireKey('probe', inForce);

  function show(submission: ProbeSubmission): boolean {
    for (const warning of submission.warnings) warn(warning);
    const figures = { trials: submission.trials, model: submission.model, ...submission.estimate };
    if (estimate) result(flags, figures, estimateText(submission));
    else if (figures.calls > 0) note(estimateText(submission));
    return !estimate;
  }

  return withServices(async (context) => {
    const submission = await submitIfAgreed<ProbeSubmission>({
      yes,
      detach,
      cost: { quote: (each) => each, show, cheaper: 'Fewer --trials or --lengths cost less' },
      submit: (agreed) => submitProbe(context.session, { grid, filler, options, estimate, ...agreed }),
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
