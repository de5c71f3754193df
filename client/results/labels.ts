/** A step's labels, for a person to read and, if they were discovered, to replace. */

import { usageError } from '../../core/errors.js';
import { hasRecords } from '../../core/jobs/kinds.js';
import { requireStepName } from '../../core/steps/compile.js';
import { frozenFor, labelsFileText, withOther } from '../../core/steps/labels.js';
import { readLabelSets, saveLabelSet } from '../../db/batch/label-sets.js';
import { latestRevision } from '../../db/batch/passes.js';
import { countOutputs } from '../../db/batch/results.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Step } from '../../schema/batch/steps.js';
import { requireKindOf } from '../jobs/find.js';
import type { Session } from '../session.js';

export interface StepLabels {
  step: string | null;
  /** `count` is of the rows that have the label now. */
  labels: { label: string; description: string; count: number }[];
  /** They have been replaced since the rows were labelled. Running the job again applies them. */
  isPending: boolean;
}

/** Without a name, the last step that discovers its labels, or else the last that has any. */
function labelledStep(steps: Step[], name: string | undefined): Step {
  requireStepName(name, steps);
  const labelled = steps.filter(
    (step) => step.brief.labels !== null && !step.isInput && (name ?? step.name) === step.name,
  );
  const step = labelled.findLast(({ discover }) => discover !== undefined) ?? labelled.at(-1);
  if (step !== undefined) return step;
  throw usageError(
    'no-labels',
    `${name === undefined ? 'The job' : `The step ${name}`} has no labels.`,
    'Give it `labels` in the job file, or --labels.',
  );
}

/** `replacement` takes the place of discovered labels, from the job's next run. */
export async function stepLabels(
  session: Session,
  jobId: string,
  { step: name, replacement }: { step?: string; replacement?: Record<string, string> },
): Promise<StepLabels> {
  const { db } = session.ledger;
  await requireKindOf(session, jobId, hasRecords);
  const { steps, passes } = await latestRevision(db, jobId);
  const step = labelledStep(steps, name);
  const { discover } = step;
  if (replacement !== undefined) {
    if (discover === undefined)
      throw usageError(
        'not-discovered',
        'These labels were listed, not discovered.',
        'Change them in the job file, or with --labels.',
      );
    await saveLabelSet(db, jobId, step.name ?? '', {
      discover,
      labels: withOther(replacement),
      isEdited: true,
    });
  }
  const pass = passes[steps.indexOf(step)];
  const described = ({ labels, descriptions }: Brief): Record<string, string> =>
    Object.fromEntries((labels ?? []).map((label) => [label, descriptions?.[label] ?? '']));
  const set =
    discover === undefined
      ? undefined
      : frozenFor(step, (await readLabelSets(db, jobId)).get(step.name ?? ''));
  if (discover !== undefined && set === undefined)
    throw usageError(
      'step-not-started',
      `The labels of ${step.name} have not been discovered yet.`,
      `\`stint status ${jobId}\` shows how far the job has got.`,
    );
  const labels = set?.labels ?? described(step.brief);
  const counts = pass && (await countOutputs(db, pass.id));
  return {
    step: step.name,
    labels: Object.entries(labels).map(([label, description]) => ({
      label,
      description,
      count: counts?.get(label) ?? 0,
    })),
    isPending: pass !== undefined && labelsFileText(described(pass.brief)) !== labelsFileText(labels),
  };
}
