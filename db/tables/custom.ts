import { integer, primaryKey, text } from 'drizzle-orm/pg-core';
import type { Need } from '../../schema/jobs/custom.js';
import { ofJob } from './jobs.js';
import { counter, now, stint } from './parts.js';

/** Workers with custom code. They take only the steps that need it, so they are not among `workers`. */
export const customWorkers = stint.table('custom_workers', {
  id: text().primaryKey(),
  host: text().notNull(),
  code: text().array().$type<Need[]>().notNull(),
  /** The endpoints for which the worker has an API key. */
  endpoints: text().array().notNull(),
  seenAt: now(),
});

/** How much of a job has been delivered to a hook. */
export const deliveries = stint.table(
  'deliveries',
  {
    jobId: ofJob(),
    hook: text().notNull(),
    /** A result changes only with a new generation, so the cursor counts within one. */
    generationId: integer(),
    cursor: counter(),
    /** The epoch of the last stop that was delivered to the hook. */
    epoch: counter(),
    /** Failures since the last successful delivery. */
    failures: counter(),
    /** The worker that is delivering. It keeps extending `dueAt` while it is alive. */
    holder: text(),
    dueAt: now(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.hook] })],
);
