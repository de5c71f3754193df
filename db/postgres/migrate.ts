import { sql } from 'drizzle-orm';
import { type MigrationMeta, readMigrationFiles } from 'drizzle-orm/migrator';
import { installed } from '../../core/environment/installation.js';
import { causesOf, codeOf, serviceError } from '../../core/errors.js';
import { FENCE } from './fence.js';
import type { Db, Ledger } from './query.js';

const DEADLOCK = '40P01';
const MOST_TRIES = 5;

let known: MigrationMeta[] | undefined;

/** Read once, since an upgrade replaces the files under a process that still runs the old code. */
function knownMigrations(): MigrationMeta[] {
  known ??= readMigrationFiles({ migrationsFolder: installed('db/migrations') });
  return known;
}

export function knownVersion(): number {
  return knownMigrations().length;
}

/**
 * Applies the migrations that the database lacks, all or none. Drizzle's own migrator takes no lock and
 * accepts a database from a later release, so only its file reader is used.
 */
export async function migrate(db: Db, transaction: Ledger['transaction']): Promise<void> {
  const migrations = knownMigrations();
  if ((await version(db, migrations.length)) === migrations.length) return;

  await requireUnicode(db);
  for (let tries = 1; ; tries++) {
    try {
      return await transaction((tx) => applyMissing(tx, migrations));
    } catch (error) {
      // A process of the last release may be writing to the same tables in another order.
      if (tries === MOST_TRIES || !causesOf(error).some((cause) => codeOf(cause) === DEADLOCK)) throw error;
    }
  }
}

async function applyMissing(tx: Db, migrations: MigrationMeta[]): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock(hashtext('stint migrations'))`);
  await tx.execute(sql`create schema if not exists stint`);
  await tx.execute(sql`
    create table if not exists stint.migrations (
      version integer primary key,
      applied_at timestamptz not null default now()
    )`);
  const applied = await version(tx, migrations.length);
  if (applied === migrations.length) return;
  // Run before the migrations, to block older processes' writes while data is migrated, and after them, to cover new
  // tables.
  await tx.execute(FENCE);
  for (const [offset, migration] of migrations.slice(applied).entries()) {
    for (const statement of migration.sql) await tx.execute(sql.raw(statement));
    await tx.execute(sql`insert into stint.migrations (version) values (${applied + offset + 1})`);
  }
  if (applied === 0)
    await tx.execute(sql`insert into stint.identity values (left(gen_random_uuid()::text, 8))`);
  await tx.execute(FENCE);
}

/** Throws if a later release has migrated the ledger since it was opened. */
export async function requireKnownVersion(db: Db): Promise<void> {
  await version(db, knownVersion());
}

/** In any other encoding, an answer that has been paid for could be impossible to store. */
async function requireUnicode(db: Db): Promise<void> {
  const { rows } = await db.execute<{ server_encoding: string }>(sql`show server_encoding`);
  const encoding = rows[0]?.server_encoding;
  if (encoding === 'UTF8') return;
  throw serviceError(
    'database-encoding',
    `The database's encoding is ${encoding}, which cannot hold all text.`,
    "Name one in STINT_DATABASE_URL that was created with `encoding 'UTF8' template template0`.",
  );
}

async function version(db: Db, latest: number): Promise<number> {
  const table = await db.execute(
    sql`select from pg_tables where schemaname = 'stint' and tablename = 'migrations'`,
  );
  if (table.rowCount === 0) return 0;
  const { rows } = await db.execute<{ found: number }>(
    sql`select coalesce(max(version), 0) as found from stint.migrations`,
  );
  const found = rows[0]?.found ?? 0;
  if (found > latest) {
    throw serviceError(
      'database-newer',
      `The ledger is at schema version ${found}, newer than the ${latest} that this Stint knows, so writing to it could damage it.`,
      'Upgrade Stint, or name another database with STINT_HOME or STINT_DATABASE_URL.',
    );
  }
  return found;
}
