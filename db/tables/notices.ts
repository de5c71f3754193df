import { boolean, integer } from 'drizzle-orm/pg-core';
import { ofJob } from './jobs.js';
import { counter, now, stint } from './parts.js';

/** How far the telling of a job's latest stop has got. Each stop is in an epoch of its own. */
export const notices = stint.table('notices', {
  jobId: ofJob().primaryKey(),
  epoch: integer().notNull(),
  tries: counter(),
  dueAt: now(),
  /** Delivered, or given up. */
  over: boolean().notNull().default(false),
});
