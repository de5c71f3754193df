import { basename } from 'node:path';
import { KINDS } from '../core/jobs/kinds.js';
import { dashboardText } from '../core/text/markdown.js';
import type { Job } from '../db/jobs/jobs.js';
import type { JobKind } from '../schema/jobs/status.js';
import { CONTROLS } from '../schema/temporal/dashboard.js';

const BUTTONS =
  '**Request Cancellation** cancels the job, and **Terminate** pauses it. **Reset** only sends it back to a checkpoint. None of them loses work.';

/** What the Temporal UI shows beside a job's current details, and can show without a worker. */
export function introductionOf({ kind, out, host }: Job): { staticSummary: string; staticDetails: string } {
  const place = `**${dashboardText(basename(out))}** on ${dashboardText(host)}`;
  const summaries: Record<JobKind, string> = {
    batch: `A batch that writes to ${place}.`,
    sample: `A sample for ${place}.`,
    agent: `An agent that works in ${place}.`,
    question: `A question to ${place}.`,
    probe: 'A probe of a model.',
  };
  // Outside code, the UI curls the quotes of an example.
  const controls = Object.entries(CONTROLS[KINDS[kind].workflow]).map(
    ([name, what]) => `- **${name}**: ${what.replace(/[{"].*/, '`$&`')}`,
  );
  return {
    staticSummary: summaries[kind],
    staticDetails: [
      'In the UI that `stint dashboard` opens, under More Actions, Send an Update:',
      controls.join('\n'),
      BUTTONS,
    ].join('\n\n'),
  };
}
