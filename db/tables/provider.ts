/**
 * A shipment is one Message Batch at the provider. It carries all that is needed to judge its results, since
 * the pass that it was made for may be superseded or dropped before it ends.
 */
import { sql } from 'drizzle-orm';
import { boolean, doublePrecision, index, integer, primaryKey, text, timestamp } from 'drizzle-orm/pg-core';
import type { Brief } from '../../schema/batch/brief.js';
import type { Fault } from '../../schema/batch/shipment.js';
import { bytea, jsonText } from '../postgres/columns.js';
import { ofJob } from './jobs.js';
import { cascade, id, now, stint } from './parts.js';

export const shipments = stint.table(
  'shipments',
  {
    id: id(),
    jobId: ofJob(),
    passId: integer().notNull(),
    /** The lease that it was sent under, whose last renewal marks when the upload stopped. */
    leaseId: integer().notNull(),
    brief: jsonText().$type<Brief>().notNull(),
    needsKey: boolean().notNull(),
    /** The prefix of every `custom_id`. It is the only way to recognise our Message Batch at the provider. */
    nonce: text().notNull(),
    requests: integer().notNull(),
    records: integer().notNull(),
    /** The uncollected requests' worst-case cost. No lease holds it, so a takeover does not count it as spent. */
    reserved: doublePrecision().notNull(),
    /** Null until the provider has confirmed it. */
    providerId: text(),
    /** Message Batches that looked like this one and proved to be someone else's. */
    strangers: text().array().notNull().default(sql`'{}'`),
    /** The provider reports that the batch does not exist, and the job has paused to say so. */
    missing: boolean().notNull().default(false),
    /** Its requests ask the provider to enforce a schema. */
    native: boolean().notNull(),
    /** The provider would not enforce the schema, so the rest of the pass goes without. */
    schemaRefused: boolean().notNull().default(false),
    createdAt: now(),
    cancelledAt: timestamp({ withTimezone: true }),
    closedAt: timestamp({ withTimezone: true }),
  },
  (table) => [index().on(table.jobId), index().on(table.providerId)],
);

const ofShipment = () =>
  integer()
    .notNull()
    .references(() => shipments.id, cascade);

export const shippedRequests = stint.table(
  'shipped_requests',
  {
    shipmentId: ofShipment(),
    number: integer().notNull(),
    /** As in `calls`. */
    window: bytea().notNull(),
    worstCase: doublePrecision().notNull(),
    /** Set in the transaction that commits its result, so that a second download counts nothing again. */
    collected: boolean().notNull().default(false),
  },
  (table) => [primaryKey({ columns: [table.shipmentId, table.number] })],
);

/** The records that are at the provider, or came back with no answer. An answer deletes the row. */
export const shippedRecords = stint.table(
  'shipped_records',
  {
    shipmentId: ofShipment(),
    request: integer().notNull(),
    index: integer().notNull(),
    key: bytea().notNull(),
    /** The block that its answer is checked against. */
    shown: bytea().notNull(),
    /** One that is `returned` was never tried, and is shipped again. A `straggler` finishes in real time. */
    state: text().$type<'out' | 'returned' | 'straggler'>().notNull().default('out'),
    /** What was wrong with its answer, if it had one of its own. */
    fault: jsonText().$type<Fault>(),
  },
  (table) => [primaryKey({ columns: [table.shipmentId, table.request, table.index] }), index().on(table.key)],
);
