import { boolean, integer, text } from 'drizzle-orm/pg-core';
import { jsonText } from '../postgres/columns.js';
import { ofJob } from './jobs.js';
import { counter, now, stint } from './parts.js';

/** A scheduled run that failed before it changed its job. */
export interface FailedRun {
  code: string;
  /** In milliseconds since 1970. */
  at: number;
}

/** How far the telling of a job's latest stop has got. Each stop is in an epoch of its own. */
export const notices = stint.table('notices', {
  jobId: ofJob().primaryKey(),
  epoch: integer().notNull(),
  tries: counter(),
  dueAt: now(),
  /** Delivered, or given up. */
  over: boolean().notNull().default(false),
  /** A hash of the last stop that was told, so that a run which changes nothing tells nothing. */
  told: text(),
  /** Told ahead of the job's own stop, under an epoch that no job has. */
  failedRun: jsonText().$type<FailedRun>(),
});
