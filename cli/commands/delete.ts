import { type Deletion, type DeletionPlan, deleteJob, planDeletion } from '../../client/jobs/delete.js';
import { hasWorkspace, KINDS } from '../../core/jobs/kinds.js';
import { EXIT } from '../exit.js';
import { type Flags, note, result, warn } from '../output.js';
import { withJob } from '../services.js';
import { confirmRemoval } from '../terminal.js';
import { bytesText, counted, shortPath } from '../view/text.js';

export function remove(name: string, flags: Flags & { yes?: boolean; force?: boolean }): Promise<number> {
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const plan = await planDeletion(session, jobId);
    if (!flags.yes) await confirmRemoval(planText(plan), 'Delete it?');
    if (plan.active || plan.shipments > 0) note('Cancelling the job, and waiting for its calls to end.');
    const deletion = await deleteJob(session, jobId, flags);
    for (const warning of deletion.warnings) warn(warning);
    result(flags, deletion, deletionText(deletion));
    return EXIT.ok;
  });
}

function contentsText({ kind, turns, records, revisions, calls, bytes }: Deletion | DeletionPlan): string {
  const work =
    KINDS[kind].unit === 'turn'
      ? counted(turns, 'turn')
      : `${counted(records, 'record')} in ${counted(revisions, 'revision')}`;
  return `${work}, ${counted(calls, 'call')} and ${bytesText(bytes)} of text`;
}

function planText(plan: DeletionPlan): string {
  const { job, kind, out, active, shipments } = plan;
  return [
    `Deleting job ${job} (${out === '' ? kind : shortPath(out)}) removes ${contentsText(plan)} from the ledger, for good.`,
    hasWorkspace(KINDS[kind])
      ? 'Its snapshots and saved patches go too, so it can no longer be reverted. The workspace stays as it is.'
      : 'Its answers go too, unless another job uses them.',
    KINDS[kind].folder === 'output folder' && 'Its output folder stays as it is.',
    plan.scheduled && 'Its schedule is removed.',
    active && 'It is running, and is cancelled first.',
    shipments > 0 && `It has ${counted(shipments, 'shipment')} at the provider, to be cancelled first.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function deletionText(deletion: Deletion): string {
  const { job, kind, out, answers, snapshots, samples } = deletion;
  const folder = shortPath(out);
  return [
    `Deleted job ${job}: ${contentsText(deletion)}.`,
    answers.removed > 0 && `Removed ${counted(answers.removed, 'answer')}.`,
    deletion.scheduled && 'Removed its schedule.',
    snapshots && 'Removed its snapshots of the workspace.',
    answers.kept > 0 && `Kept ${counted(answers.kept, 'answer')} for the other jobs that use them.`,
    hasWorkspace(KINDS[kind]) && `Left the workspace ${folder} as it is.`,
    KINDS[kind].folder === 'output folder' &&
      `Left the folder ${folder} as it is. To run a new job there, first move or remove it.`,
    samples.length > 0 && `Samples for that folder are jobs of their own, and remain: ${samples.join(', ')}.`,
  ]
    .filter(Boolean)
    .join('\n');
}
