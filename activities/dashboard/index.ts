import { viewOf } from '../../core/dashboard/view.js';
import { readFleet } from '../../db/agent/fleet.js';
import { readStatus } from '../../db/jobs/status.js';
import { withoutQuery } from '../../db/postgres/connection.js';
import type { Ledger } from '../../db/postgres/query.js';
import type { AttributeName, DashboardActivities, View } from '../../schema/temporal/dashboard.js';
import { control, type Sender } from './control.js';

/** `usable` lists our search attributes that the namespace has. These activities are too short to need heartbeats. */
export function dashboardActivities(
  ledger: Ledger,
  usable: () => AttributeName[],
  sender: Sender,
): DashboardActivities {
  const fail = (error: unknown): Promise<never> => Promise.reject(withoutQuery(error));
  async function view(jobId: string): Promise<View> {
    const status = await readStatus(ledger.db, jobId);
    return viewOf(
      status,
      usable(),
      new Date(),
      status.steps === null ? [] : await readFleet(ledger.db, jobId),
    );
  }
  return {
    refreshDashboard: (jobId) => view(jobId).catch(fail),
    control: (order) => control(ledger, order, sender).catch(fail),
  };
}
