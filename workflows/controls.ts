/** Controls are updates, since the UI lists those with their descriptions and shows why one has failed. */
import {
  ApplicationFailure,
  currentUpdateInfo,
  defineUpdate,
  proxyActivities,
  setHandler,
  uuid4,
} from '@temporalio/workflow';
import {
  CONTROLS,
  type ControlName,
  type DashboardActivities,
  type WorkflowType,
} from '../schema/temporal/dashboard.js';

const UNANSWERED = 'The database did not answer. Reload this page to see the current state, then try again.';

/** Returns why it was refused, or null. */
export function sendControl(jobId: string, name: ControlName, data?: unknown): Promise<string | null> {
  const { control } = proxyActivities<DashboardActivities>({
    summary: name,
    startToCloseTimeout: '15 seconds',
    scheduleToCloseTimeout: '45 seconds',
  });
  return control({ jobId, id: currentUpdateInfo()?.id ?? uuid4(), name, data }).catch(() => UNANSWERED);
}

export function registerControls(
  jobId: string,
  type: WorkflowType,
  afterwards: () => Promise<unknown>,
): void {
  for (const [name, description] of Object.entries(CONTROLS[type])) {
    async function handle(data?: unknown): Promise<void> {
      const refusal = await sendControl(jobId, name as ControlName, data);
      // The UI would show a stack under the message.
      if (refusal !== null)
        throw Object.assign(ApplicationFailure.create({ message: refusal }), { stack: '' });
      await afterwards();
    }
    setHandler(defineUpdate<void, [data?: unknown]>(name), handle, { description });
  }
}
