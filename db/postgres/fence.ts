/**
 * Keeps a process that was started before a migration from writing after it. Postgres refuses the write, since the old
 * process may not check the version first.
 */
import { type SQL, sql } from 'drizzle-orm';
import { codeOf, serviceError } from '../../core/errors.js';

/** The SQLSTATE of a refused write. */
const FENCED = 'ST001';
const CAUSE = 'A later Stint has migrated the ledger.';
const REMEDY = 'Restart this process on that version.';

/** Turns a refused write into Stint's own error, and leaves any other as it is. */
export function explainFenced(error: unknown): unknown {
  return codeOf(error) === FENCED ? serviceError('database-newer', CAUSE, REMEDY, error) : error;
}

/** Each connection says which schema version its code knows. */
export function declareVersion(version: number): string {
  return `set stint.version = ${version}`;
}

/** A Stint connection that declares no version counts as version 1. Other programs, such as psql, are not affected. */
const REFUSE_OLDER = `
  create or replace function stint.refuse_older() returns trigger language plpgsql as $$
  begin
    if coalesce(
      nullif(current_setting('stint.version', true), '')::int,
      case when current_setting('application_name') = 'stint' then 1 end
    ) < (select max(version) from stint.migrations) then
      raise sqlstate '${FENCED}'
        using message = '${CAUSE} ${REMEDY}';
    end if;
    return null;
  end $$`;

const ON_EVERY_TABLE = `
  do $$
  declare name text;
  begin
    for name in select tablename from pg_tables where schemaname = 'stint' and tablename <> 'migrations' loop
      execute format(
        'create or replace trigger refuse_older before insert or update or delete on stint.%I
          for each statement execute function stint.refuse_older()', name);
    end loop;
  end $$`;

/** Creating the triggers also waits for writes in progress, and blocks new ones until the transaction ends. */
export const FENCE: SQL = sql.raw(`${REFUSE_OLDER}; ${ON_EVERY_TABLE}`);
