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

/** The delivery state of the notice about a job's latest stop. Each stop has its own epoch. */
export const notices = stint.table('notices', {
  jobId: ofJob().primaryKey(),
  epoch: integer().notNull(),
  tries: counter(),
  dueAt: now(),
  /** Delivered, or given up. */
  over: boolean().notNull().default(false),
  /** A hash of the last notice sent, so that a run which changes nothing sends no duplicate. */
  told: text(),
  /** Sent before any notice about the job itself, under an epoch that no job has. */
  failedRun: jsonText().$type<FailedRun>(),
});
