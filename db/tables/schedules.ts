import { text, timestamp } from 'drizzle-orm/pg-core';
import type { Timer } from '../../schema/jobs/schedule.js';
import type { Reason } from '../../schema/jobs/status.js';
import { jsonText } from '../postgres/columns.js';
import { ofJob } from './jobs.js';
import { stint } from './parts.js';

/** What a job's recurring run reads, and how the last one ended. Temporal triggers the runs. */
export const schedules = stint.table('schedules', {
  jobId: ofJob().primaryKey(),
  /** The inputs as typed and their working folder, so that records get the same source names on each run. */
  inputs: jsonText().$type<string[]>().notNull(),
  cwd: text().notNull(),
  /** Temporal turns these into a form that it cannot give back as they were written. */
  cron: text().notNull(),
  timeZone: text().notNull(),
  timer: jsonText().$type<Timer>(),
  ranAt: timestamp({ withTimezone: true }),
  failure: jsonText().$type<Reason>(),
});
