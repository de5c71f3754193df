import { workflowInfo } from '@temporalio/workflow';

/** A worker that takes a workflow over must replay all of it within one task's timeout. */
const MOST_EVENTS = 1000;

/** Whether this run should start nothing more, and continue as new once what it has started has ended. */
export function isHistoryFull(times = 1): boolean {
  return workflowInfo().continueAsNewSuggested || hasOverflowed(times);
}

/** Whether the history has reached `times` times its limit, as it can while a slow step is under way. */
export function hasOverflowed(times: number): boolean {
  return workflowInfo().historyLength >= times * MOST_EVENTS;
}
