import { createHash } from 'node:crypto';
import { type SQL, sql } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { PgDialect } from 'drizzle-orm/pg-core';
import { binaryArray, type Element } from './arrays.js';

/** The pool, or one transaction. */
export type Db = NodePgDatabase;

export interface Ledger {
  id: string;
  db: Db;
  transaction<T>(work: (tx: Db) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** Runs `work` under a savepoint, and rolls back to it unless `keep` accepts the result. */
export async function withSavepoint<T>(
  tx: Db,
  work: () => Promise<T>,
  keep: (result: T) => boolean,
): Promise<T> {
  await tx.execute(sql`savepoint tentative`);
  const result = await work();
  if (!keep(result)) await tx.execute(sql`rollback to savepoint tentative`);
  await tx.execute(sql`release savepoint tentative`);
  return result;
}

export async function query<Row>(db: Db, statement: SQL): Promise<Row[]> {
  return (await db.execute(statement)).rows as Row[];
}

const dialect = new PgDialect();

/** As `query`, but each connection plans the statement once and keeps it under `name`, which must stand for one text. */
export async function queryPrepared<Row>(db: Db, name: string, statement: SQL): Promise<Row[]> {
  const prepared = db._.session.prepareQuery(dialect.sqlToQuery(statement), undefined, name, false);
  return ((await prepared.execute()) as { rows: Row[] }).rows;
}

/** Equal for two statements that have the same parameters. */
export function digestOf(statement: SQL): Buffer {
  const hash = createHash('sha256');
  for (const value of dialect.sqlToQuery(statement).params)
    hash.update(Buffer.isBuffer(value) ? value : JSON.stringify(value));
  return hash.digest();
}

export function only<Row>(rows: Row[]): Row {
  const [row] = rows;
  if (row === undefined) throw new Error('The ledger lacks a row that it must have.');
  return row;
}

interface Elements {
  int: number;
  bigint: number;
  float8: number;
  text: string;
  bytea: Uint8Array;
}

/** One field of many items as a single array parameter, for `unnest`. */
export function column<Item, Type extends keyof Elements>(
  items: readonly Item[],
  type: Type,
  pick: (item: Item) => Elements[Type] | null,
): SQL {
  const elements = items.map(pick);
  const array = type === 'text' || type === 'bytea' ? binaryArray(type, elements as Element[]) : elements;
  return sql`${sql.param(array)}::${sql.raw(type)}[]`;
}

/** A `column` whose length the planner cannot see. Otherwise it would plan a prepared statement anew for each length. */
export const opaqueColumn: typeof column = (items, type, pick) => sql`(select ${column(items, type, pick)})`;
