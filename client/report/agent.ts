import type { Db } from '../../db/connection.js';
import type { JobStatus } from '../../schema/status.js';
import type { Content } from './html.js';
import { count, figures } from './parts.js';

export async function agentReport(_db: Db, status: JobStatus): Promise<Content> {
  return figures([{ label: 'Calls', value: count(status.spend.calls) }]);
}
