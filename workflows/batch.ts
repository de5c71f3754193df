import type { BatchAction, FolderTask, Verdict } from '../schema/temporal/batch.js';
import { afterCheckpoint, FEW_HEARTBEATS, onAnyWorker, onHost } from './activities.js';
import { runFleetRound } from './fleet.js';
import { type Ending, runJobLoop, wait } from './job-loop.js';
import { runRound } from './round.js';
import { pollProvider } from './shipments.js';

const LABELS: Record<FolderTask, string> = {
  rewrite: 'write the files from the ledger',
  checkpoint: 'compare the files with the ledger',
  finish: 'last checkpoint',
  settle: 'update the files after stopping',
};

const START_LABEL = 'make the folder, and do the job if it is small';

export function batch(jobId: string, afterInterruption = true): Promise<string> {
  let verdict: Verdict | undefined;
  async function take(interrupted: boolean): Promise<Ending> {
    const { nextBatchAction } = onAnyWorker(afterCheckpoint(verdict));
    verdict = undefined;
    let action: BatchAction | null = await nextBatchAction(jobId, interrupted);
    if (action.kind === 'folder' && action.isFirst)
      action = await onHost(action.diskQueue, START_LABEL, FEW_HEARTBEATS).startBatch({
        jobId,
        epoch: action.epoch,
      });
    if (action === null) return 'interrupted';
    switch (action.kind) {
      case 'end':
        return 'end';
      case 'wait':
        return wait(action.seconds);
      case 'folder':
        verdict = await onHost(action.diskQueue, LABELS[action.task])[action.task]({
          jobId,
          epoch: action.epoch,
        });
        return 'done';
      case 'fleet':
        return runFleetRound(jobId, action);
      case 'shipments':
        return pollProvider(jobId, action);
      case 'stints':
        return runRound(jobId, action);
    }
  }
  return runJobLoop({ jobId, type: 'batch', take, afterInterruption });
}

/** Runs a full checkpoint on the folder's host, whatever the job is doing. */
export async function verify(jobId: string, diskQueue: string): Promise<number> {
  const options = { retry: { maximumAttempts: 3 }, scheduleToStartTimeout: '30 seconds' } as const;
  return onHost(diskQueue, 'checkpoint', options).verify(jobId);
}
