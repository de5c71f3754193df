import { onHost } from './activities.js';

/** Runs a full checkpoint on the folder's host, whatever the job is doing. */
export async function verify(jobId: string, diskQueue: string): Promise<number> {
  const options = { retry: { maximumAttempts: 3 }, scheduleToStartTimeout: '30 seconds' } as const;
  return onHost(diskQueue, 'checkpoint', options).verify(jobId);
}
