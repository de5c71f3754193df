/**
 * The ledger.
 *
 * A job has revisions, one for each distinct input and brief. A revision has a pass for each step: a
 * brief applied to rows, which are the input's records or are derived from the pass before. A stint works on a range of a pass under a lease, makes calls, and commits answers. Answers
 * belong to no record: they are filed under the key of their request, so any record with that key can use
 * one. A generation is one writing of the output folder, with a cursor for each of its files.
 *
 * Lock order: job, lease, then the rest.
 */

import { sql } from 'drizzle-orm';
import type { AnyPgColumn } from 'drizzle-orm/pg-core';
import { boolean, check, index, integer, primaryKey, text, unique } from 'drizzle-orm/pg-core';
import type { Brief, Combine } from '../../schema/batch/brief.js';
import type { Derived, StepRow } from '../../schema/batch/record.js';
import type { LabelSet, Step } from '../../schema/batch/steps.js';
import type { Options } from '../../schema/jobs/options.js';
import type { JobKind, Reason, RecordStatus, RunState } from '../../schema/jobs/status.js';
import type { Json } from '../../schema/json.js';
import { anyText, bytea, jsonText } from '../postgres/columns.js';
import { cascade, counter, id, now, stint } from './parts.js';

export const ofJob = () =>
  text()
    .notNull()
    .references(() => jobs.id, cascade);

/** Empty unless the answer was made from the answers for a record's pieces. */
const combined = () => text().$type<Combine | ''>().notNull().default('');

/** One row: what tells this ledger from another. */
export const identity = stint.table('identity', { id: text().primaryKey() });

export const jobs = stint.table(
  'jobs',
  {
    id: text().primaryKey(),
    /** A sample answers a few records and has no files; `out` is the folder that it is a trial for. */
    kind: text().$type<JobKind>().notNull(),
    /** Named after the folder, and kept when the folder moves. */
    workflowId: text().notNull(),
    /** The output folder or the workspace, and the machine that has it. */
    out: text().notNull(),
    host: text().notNull(),
    /** Set for an agent that works on this branch of the repository in `out`, and not in `out` itself. */
    branch: text(),
    /** Set for an agent of a fleet: the batch whose row it works on, and whose budget it shares. */
    parentId: text().references((): AnyPgColumn => jobs.id, cascade),
    options: jsonText().$type<Options>().notNull(),
    /** The job file as it was last read, to tell which of its settings have changed since. */
    jobFile: jsonText().$type<{ path: string; options: Options }>(),
    /** False when the endpoint was named without a key, as a local server is. */
    needsKey: boolean().notNull(),
    runState: text().$type<RunState>().notNull(),
    reason: jsonText().$type<Reason>(),
    /** Set by a failed checkpoint, whatever the run state. */
    halted: boolean().notNull().default(false),
    /** A person has asked for the files to be written again. */
    rebuild: text().$type<'repair' | 'restore'>(),
    /** The run state to go back to once a retry is done, for a job that was not running when it was asked for. */
    afterRetry: text().$type<'paused' | 'cancelled'>(),
    /** Arose while the job was stopped, and pauses it once at its next start so that a person sees it. */
    heldReason: jsonText().$type<Reason>(),
    /** Every interruption starts an epoch. Stints start only once a full checkpoint has passed in it. */
    epoch: integer().notNull().default(1),
    checkedEpoch: counter(),
    /** The last epoch that the workflow acted on. If it lags, a signal was lost and is sent again. */
    seenEpoch: counter(),
    /** Calls in flight have landed, and the folder shows the job's state. */
    settled: boolean().notNull().default(false),
    createdAt: now(),
  },
  (table) => [index().on(table.host, table.out), index().on(table.parentId)],
);

export const revisions = stint.table(
  'revisions',
  {
    id: id(),
    jobId: ofJob(),
    number: integer().notNull(),
    /** Covers the brief and every record. The same digest again attaches instead of revising. */
    digest: bytea().notNull(),
    /** The field by which records are grouped for index.md, if they are. */
    groupBy: anyText(),
    /** Null unless the job file lists steps. */
    plan: jsonText().$type<Step[]>(),
    createdAt: now(),
  },
  (table) => [unique().on(table.jobId, table.number)],
);

/** `retry` holds copies of a step's failed rows, and is folded into the step's own pass when it is done. */
export type PassKind = Step['kind'] | 'retry';

export const passes = stint.table(
  'passes',
  {
    id: id(),
    /** Null while it is being loaded. */
    revisionId: integer().references(() => revisions.id, cascade),
    kind: text().$type<PassKind>().notNull(),
    /** Its step's place in the revision, and name. */
    step: counter(),
    name: text(),
    brief: jsonText().$type<Brief>().notNull(),
    total: counter(),
    ok: counter(),
    duplicate: counter(),
    empty: counter(),
    skipped: counter(),
    failed: counter(),
    /** How many of `ok` were answered from the ledger when the pass was made. */
    reused: counter(),
    /** Records that have failed since the last one was answered. Null while a person has let that go on. */
    failedInARow: integer().default(0),
    /** Set once it is superseded, to the later pass that stores the rows which the two have in common. */
    baseId: integer().references((): AnyPgColumn => passes.id),
  },
  (table) => [unique().on(table.revisionId, table.step, table.kind)],
);

/** Text by its hash: records' text and the parts of windows, each stored once for a job. A load's precede their job. */
export const blocks = stint.table(
  'blocks',
  { jobId: text().notNull(), hash: bytea().notNull(), text: anyText().notNull() },
  (table) => [primaryKey({ columns: [table.jobId, table.hash] })],
);

export type Carried = 'same-brief' | 'earlier-brief';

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
    /** The export format, for a chat message. */
    chat: text(),
    /** The messages before it, as they are shown to the model. */
    context: anyText(),
    /** The index of its group's record in the `groups` pass. */
    groupIndex: integer(),
    derived: jsonText().$type<Derived>(),
    /** A document's pages and attachment, and the parts that `retrieve` chose. */
    parts: jsonText().$type<Pick<StepRow, 'pages' | 'attached' | 'retrieved'>>(),
    /** About how many tokens it adds to a window. */
    tokens: integer().notNull(),
    /** Empty for a row that has no request, because its template failed. */
    key: bytea().notNull(),
    /** The lowest index with the same key. A duplicate finishes with it. */
    duplicateOf: integer(),
    status: text().$type<RecordStatus | 'pending'>().notNull(),
    /** With `key` and `combined`, names the answer. */
    answeredBy: text(),
    combined: combined(),
    /** Its key is that of a person's correction. */
    corrected: boolean().notNull().default(false),
    /** Set once its conversation has left the input, to the brief that its key is for. It is never sent. */
    carried: text().$type<Carried>(),
    error: anyText(),
  },
  (table) => [
    primaryKey({ columns: [table.passId, table.index] }),
    index().on(table.duplicateOf, table.passId).where(sql`duplicate_of is not null`),
    index().on(table.passId, table.groupIndex, table.index).where(sql`group_index is not null`),
    check('answered', sql`(status in ('ok', 'duplicate')) = (answered_by is not null)`),
  ],
);

/** Runs of a superseded pass's rows that are in its base. Each shift is what a number gains from the one to the other. */
export const sharedRows = stint.table(
  'shared_rows',
  {
    passId: integer()
      .notNull()
      .references(() => passes.id, cascade),
    first: integer().notNull(),
    last: integer().notNull(),
    indexShift: integer().notNull(),
    groupShift: integer().notNull(),
    /** Beyond `indexShift`. */
    duplicateShift: integer().notNull(),
    /** Of the index of the one row that a row was derived from. */
    parentShift: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.passId, table.first] })],
);

/** Successes only, and never changed. `jobId` is the job that paid, which the answer may outlive. */
export const answers = stint.table(
  'answers',
  {
    key: bytea().notNull(),
    jobId: text().notNull(),
    combined: combined(),
    output: jsonText().$type<Json>().notNull(),
    /** The model that gave it, or the fallback model if that gave any piece. Null if there is no call for it. */
    model: text(),
    /** Other records were in the same call. */
    packed: boolean().notNull().default(false),
    createdAt: now(),
  },
  (table) => [primaryKey({ columns: [table.key, table.jobId, table.combined] })],
);

/**
 * An answer that a person wrote. It is filed among the answers under a key of its own, which takes the place
 * of the request's key for that record, in this revision and later ones.
 */
export const corrections = stint.table(
  'corrections',
  {
    jobId: ofJob(),
    /** Which record: see `identityOf`. */
    identity: bytea().notNull(),
    key: bytea().notNull(),
    /** The records of the published revision that the next repair gives it to. */
    awaiting: integer().array(),
    step: counter(),
    createdAt: now(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.identity] })],
);

/** Discovered labels are frozen here, so that every later revision uses the same ones. */
export const labelSets = stint.table(
  'label_sets',
  { jobId: ofJob(), step: text().notNull(), set: jsonText().$type<LabelSet>().notNull() },
  (table) => [primaryKey({ columns: [table.jobId, table.step] })],
);
