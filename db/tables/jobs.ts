/**
 * The ledger.
 *
 * A job has revisions, one for each distinct input and brief. A revision has passes, each a brief applied
 * to records. A stint works on a range of a pass under a lease, makes calls, and commits answers. Answers
 * belong to no record: they are filed under the key of their request, so any record with that key can use
 * one. A generation is one writing of the output folder, with a cursor for each of its files.
 *
 * Lock order: job, lease, then the rest.
 */
import { sql } from 'drizzle-orm';
import { boolean, check, index, integer, primaryKey, text, unique } from 'drizzle-orm/pg-core';
import type { Brief } from '../../schema/brief.js';
import type { Options } from '../../schema/options.js';
import type { Json } from '../../schema/record.js';
import type { Course, Reason, RecordStatus } from '../../schema/status.js';
import { anyText, bytea, jsonText } from '../columns.js';
import { cascade, counter, id, now, stint } from './parts.js';

export const ofJob = () =>
  text()
    .notNull()
    .references(() => jobs.id, cascade);

/** One row: what tells this ledger from another. */
export const identity = stint.table('identity', { id: text().primaryKey() });

export const jobs = stint.table(
  'jobs',
  {
    id: text().primaryKey(),
    kind: text().$type<'batch'>().notNull(),
    /** The output folder, and the machine that has it. */
    out: text().notNull(),
    host: text().notNull(),
    options: jsonText().$type<Options>().notNull(),
    /** False when the endpoint was named without a key, as a local server is. */
    needsKey: boolean().notNull(),
    course: text().$type<Course>().notNull(),
    reason: jsonText().$type<Reason>(),
    /** Set by a failed checkpoint, whatever the course. */
    halted: boolean().notNull().default(false),
    /** A person has asked for the files to be written again. */
    rebuild: text().$type<'repair' | 'restore'>(),
    /** Every interruption starts an epoch. Stints start only once a full checkpoint has passed in it. */
    epoch: integer().notNull().default(1),
    checkedEpoch: counter(),
    /** The last epoch that the workflow acted on. If it lags, a signal was lost and is sent again. */
    seenEpoch: counter(),
    /** Calls in flight have landed, and the folder shows the job's state. */
    settled: boolean().notNull().default(false),
    createdAt: now(),
  },
  (table) => [index().on(table.host, table.out)],
);

export const revisions = stint.table(
  'revisions',
  {
    id: id(),
    jobId: ofJob(),
    number: integer().notNull(),
    /** Covers the brief and every record. The same digest again attaches instead of revising. */
    digest: bytea().notNull(),
    createdAt: now(),
  },
  (table) => [unique().on(table.jobId, table.number)],
);

/** `retry` holds copies of the failed records, and is folded into `records` when it is done. */
export type PassKind = 'records' | 'retry' | 'groups';

export const passes = stint.table(
  'passes',
  {
    id: id(),
    revisionId: integer()
      .notNull()
      .references(() => revisions.id, cascade),
    kind: text().$type<PassKind>().notNull(),
    brief: jsonText().$type<Brief>().notNull(),
    total: counter(),
    ok: counter(),
    duplicate: counter(),
    empty: counter(),
    failed: counter(),
  },
  (table) => [unique().on(table.revisionId, table.kind)],
);

/** Text by its hash: records' text and the parts of windows, each stored once for a job. */
export const blocks = stint.table(
  'blocks',
  { jobId: ofJob(), hash: bytea().notNull(), text: anyText().notNull() },
  (table) => [primaryKey({ columns: [table.jobId, table.hash] })],
);

export const records = stint.table(
  'records',
  {
    passId: integer()
      .notNull()
      .references(() => passes.id, cascade),
    index: integer().notNull(),
    id: anyText(),
    source: anyText().notNull(),
    conversation: anyText(),
    role: anyText(),
    time: anyText(),
    textHash: bytea().notNull(),
    /** The field named by `textField` is null here; its value is the record's text. */
    fields: jsonText().$type<Record<string, Json>>().notNull(),
    textField: anyText(),
    key: bytea().notNull(),
    /** The lowest index with the same key. A duplicate finishes with it. */
    duplicateOf: integer(),
    status: text().$type<RecordStatus | 'pending'>().notNull(),
    /** With `key`, names the answer. */
    answeredBy: text(),
    error: anyText(),
  },
  (table) => [
    primaryKey({ columns: [table.passId, table.index] }),
    index().on(table.duplicateOf, table.passId).where(sql`duplicate_of is not null`),
    check('answered', sql`(status in ('ok', 'duplicate')) = (answered_by is not null)`),
  ],
);

/** Successes only, and never changed. `jobId` is the job that paid, which the answer may outlive. */
export const answers = stint.table(
  'answers',
  {
    key: bytea().notNull(),
    jobId: text().notNull(),
    output: jsonText().$type<Json>().notNull(),
    createdAt: now(),
  },
  (table) => [primaryKey({ columns: [table.key, table.jobId] })],
);
