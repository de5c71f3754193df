import { boolean, doublePrecision, index, integer, primaryKey, text } from 'drizzle-orm/pg-core';
import type { Allowance, Throttle } from '../../schema/calls/rates.js';
import { bytea, jsonText } from '../postgres/columns.js';
import { jobs, ofJob } from './jobs.js';
import { cascade, counter, id, now, size, stint } from './parts.js';

const dollars = () => doublePrecision().notNull().default(0);

export const leases = stint.table(
  'leases',
  {
    id: id(),
    jobId: ofJob(),
    kind: text().$type<'stint' | 'folder'>().notNull(),
    epoch: integer().notNull(),
    worker: text().notNull(),
    state: text().$type<'held' | 'released' | 'revoked'>().notNull().default('held'),
    /** A stint's range. */
    passId: integer(),
    first: integer(),
    last: integer(),
    /** The worker's share of the job's concurrency, repeated on each lease that it holds. */
    slots: counter(),
    /** Commits are numbered, so that one whose reply was lost can be sent again. */
    commits: counter(),
    finished: counter(),
    /** The most that its uncommitted calls can cost. A takeover counts it as spent. */
    reserved: dollars(),
    createdAt: now(),
    renewedAt: now(),
  },
  (table) => [index().on(table.jobId, table.state)],
);

export const calls = stint.table(
  'calls',
  {
    leaseId: integer()
      .notNull()
      .references(() => leases.id, cascade),
    number: integer().notNull(),
    /** The hashes of the frame and then of each block, end to end, less the start that is shared. */
    window: bytea().notNull(),
    /** How many characters of its frame, and how many blocks, an agent's window takes from the turn before. */
    sharedFrame: counter(),
    sharedBlocks: counter(),
    /** The stop reason, or the kind of error. */
    outcome: text().notNull(),
    inputTokens: counter(),
    cacheWriteTokens: counter(),
    cacheReadTokens: counter(),
    outputTokens: counter(),
    /** Null when the price is unknown. */
    dollars: doublePrecision(),
    /** Nobody knows what was billed, so `dollars` is the worst case. */
    assumed: boolean().notNull().default(false),
    milliseconds: integer().notNull(),
    createdAt: now(),
  },
  (table) => [primaryKey({ columns: [table.leaseId, table.number] })],
);

/** The totals of a job's calls, and of what was reserved by leases that were taken over. */
export const spending = stint.table('spending', {
  jobId: ofJob().primaryKey(),
  dollars: dollars(),
  assumed: dollars(),
  calls: counter(),
  unpricedCalls: counter(),
  cacheHits: counter(),
  inputTokens: size().default(0),
  cacheWriteTokens: size().default(0),
  cacheReadTokens: size().default(0),
  outputTokens: size().default(0),
});

/** What a job's workers have agreed on in an epoch. */
export const paces = stint.table('paces', {
  jobId: ofJob().primaryKey(),
  epoch: counter(),
  /** The automatic concurrency, derived from the account's rate limits. Used when the job sets none. */
  concurrency: counter(),
  grownAt: now(),
  /** The worker that is warming the prompt cache. */
  warmer: text(),
  throttle: jsonText().$type<Throttle>(),
  throttledAt: now(),
  /** The pass for whose early failures the job has already paused, in any epoch. */
  failingPassId: integer(),
});

/** The limiter's shared state: a row for each model of each account, and for each job with ceilings. */
export const allowances = stint.table('allowances', {
  name: text().primaryKey(),
  jobId: text().references(() => jobs.id, cascade),
  state: jsonText().$type<Allowance>(),
});

/** Which records, of its lease's pass, a call was made for. */
export const callRecords = stint.table(
  'call_records',
  {
    leaseId: integer()
      .notNull()
      .references(() => leases.id, cascade),
    index: integer().notNull(),
    call: integer().notNull(),
    /** The record's key, by which its duplicates, later revisions and other jobs find the call. */
    key: bytea(),
  },
  (table) => [primaryKey({ columns: [table.leaseId, table.index, table.call] })],
);

/** Workers that are up, and the endpoints for which each holds a key. */
export const workers = stint.table('workers', {
  id: text().primaryKey(),
  host: text().notNull(),
  endpoints: text().array().notNull(),
  /** Its cap on calls in flight, if it has one. */
  maxCalls: integer(),
  seenAt: now(),
});
