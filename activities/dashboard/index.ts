import { viewOf } from '../../core/dashboard/view.js';
import { readStatus } from '../../db/jobs/status.js';
import { withoutQuery } from '../../db/postgres/connection.js';
import type { Ledger } from '../../db/postgres/query.js';
import type { AttributeName, DashboardActivities } from '../../schema/temporal/dashboard.js';
import { control, type Sender } from './control.js';

/** `usable` lists our search attributes that the namespace has. These activities are too short to need heartbeats. */
export function dashboardActivities(
  ledger: Ledger,
  usable: () => AttributeName[],
  sender: Sender,
): DashboardActivities {
  const fail = (error: unknown): Promise<never> => Promise.reject(withoutQuery(error));
  return {
    refreshDashboard: (jobId) =>
      readStatus(ledger.db, jobId).then((status) => viewOf(status, usable(), new Date()), fail),
    control: (order) => control(ledger, order, sender).catch(fail),
  };
}
