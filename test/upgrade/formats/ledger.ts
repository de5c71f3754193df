/** A ledger as plain SQL. The embedded Postgres comes without pg_dump and psql. */
import type { Sql } from '../../reliability/checker/evidence.js';

/** What exists before the first migration. */
const FOUNDATION = `create schema stint;
create table stint.migrations (version integer primary key, applied_at timestamptz not null default now());`;

/** Nothing may write to the ledger meanwhile. */
export async function dumpRows(sql: Sql): Promise<string> {
  const tables = await sql(
    `select table_name as name, array_agg(quote_ident(column_name) order by ordinal_position) as columns
     from information_schema.columns join information_schema.tables using (table_schema, table_name)
     where table_schema = 'stint' and table_type = 'BASE TABLE' and is_generated = 'NEVER'
     group by 1 order by 1`,
  );
  const statements: string[] = [];
  for (const { name, columns } of tables) {
    const values = columns.map((column: string) => `quote_nullable(${column}::text)`);
    const rows = await sql(`select concat_ws(', ', ${values}) as line from stint.${name} as t order by t`);
    if (rows.length === 0) continue;
    const lines = rows.map(({ line }) => `  (${line})`).join(',\n');
    statements.push(
      `insert into stint.${name} (${columns.join(', ')}) overriding system value values\n${lines};`,
    );
  }
  const sequences = await sql(
    `select format('select setval(%L, %s);', 'stint.' || sequencename, last_value) as line
     from pg_sequences where schemaname = 'stint' and last_value is not null order by 1`,
  );
  return `${[...statements, ...sequences.map(({ line }) => line)].join('\n')}\n`;
}

/** Into an empty database, with the release's own migrations, so that only later ones are left to run. */
export async function restore(sql: Sql, migrations: string[], rows: string): Promise<void> {
  // A replica checks no foreign key, so the tables may come in any order.
  await sql([FOUNDATION, ...migrations, 'set session_replication_role = replica', rows].join(';\n'));
}
