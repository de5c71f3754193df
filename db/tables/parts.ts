// What the tables are made of. drizzle-kit is not shown this file: migrate.ts creates the schema itself.
import { bigint, integer, pgSchema, timestamp } from 'drizzle-orm/pg-core';

export const stint = pgSchema('stint');

export const cascade = { onDelete: 'cascade' } as const;
export const id = () => integer().primaryKey().generatedAlwaysAsIdentity();
export const now = () => timestamp({ withTimezone: true }).notNull().defaultNow();
export const counter = () => integer().notNull().default(0);
export const size = () => bigint({ mode: 'number' }).notNull();
