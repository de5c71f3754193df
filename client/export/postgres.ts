/** `--to postgres://…`: the answers as a table, replaced in one transaction. */

import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import { codeOf, messageOf, StintError, usageError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { asText } from '../../core/templates/template.js';
import { counted } from '../../core/text/counts.js';
import type { Pass } from '../../db/batch/passes.js';
import { withoutPassword } from '../../inputs/database.js';
import type { Json } from '../../schema/json.js';
import type { ExportedRow } from './table.js';
import { isOfTextFile, withUniqueNames } from './table.js';

/** The comment by which a table is known to be one that an export made. */
const MARK = 'Written by stint export, which replaces its rows.';
const NAME_BYTES = 63;
const CONNECT_MILLISECONDS = 15_000;
const TYPES: Record<string, string> = {
  string: 'text',
  integer: 'bigint',
  number: 'numeric',
  boolean: 'boolean',
};

export interface PostgresTable {
  url: string;
  table: string;
}

interface TypedColumn {
  name: string;
  type: string;
  cell(row: ExportedRow): Json | undefined;
}

/** Returns the names of the columns, and warnings about what Postgres could not hold. */
export async function writeToPostgres(
  { url, table }: PostgresTable,
  pass: Pass,
  pages: AsyncIterable<ExportedRow[]>,
): Promise<{ columns: string[]; warnings: string[] }> {
  const shown = withoutPassword(url);
  const { Client, escapeIdentifier: quoted } = (await import('pg')).default;
  const name = (/^\w+\.\w+$/.test(table) ? table.split('.') : [table])
    .map((part) => quoted(requireName(part)))
    .join('.');
  const columns = columnsOf(pass);
  const client = new Client({ connectionString: url, connectionTimeoutMillis: CONNECT_MILLISECONDS }).on(
    'error',
    () => {},
  );
  let replaced = 0;
  const cellOf = ({ type, cell }: TypedColumn, row: ExportedRow): string | null => {
    const value = cell(row) ?? null;
    if (value === null) return null;
    const storable = (text: string): string => {
      const stored = text.toWellFormed().replaceAll('\0', '\ufffd');
      replaced += Number(stored !== text);
      return stored;
    };
    return type === 'jsonb'
      ? JSON.stringify(value, (_key, each: unknown) => (typeof each === 'string' ? storable(each) : each))
      : storable(asText(value));
  };
  try {
    await client.connect();
    await client.query('begin');
    await prepareTable(
      client,
      name,
      columns.map((column) => `${quoted(column.name)} ${column.type}`),
    );
    const insert = `insert into ${name} select * from unnest(${columns.map(({ type }, at) => `$${at + 1}::${type}[]`).join(', ')})`;
    for await (const page of pages)
      await client.query(
        insert,
        columns.map((column) => page.map((row) => cellOf(column, row))),
      );
    await client.query('commit');
  } catch (error) {
    if (error instanceof StintError) throw error;
    throw usageError(
      'database-refused',
      `Could not write ${name} in ${shown}: ${messageOf(error) || codeOf(error)}. Nothing was changed.`,
      'Check the address, the password (PGPASSWORD) and your right to create the table.',
    );
  } finally {
    await client.end();
  }
  return {
    columns: columns.map((column) => column.name),
    warnings:
      replaced === 0
        ? []
        : [
            `NUL and half of a surrogate pair, which Postgres cannot hold, became U+FFFD: ${counted(replaced, 'value')}.`,
          ],
  };
}

function requireName(name: string): string {
  if (name !== '' && !name.includes('\0') && Buffer.byteLength(name) <= NAME_BYTES) return name;
  throw usageError(
    'bad-usage',
    `${JSON.stringify(name)} cannot name a table or a column.`,
    `Postgres takes names of 1 to ${NAME_BYTES} bytes.`,
  );
}

/** Where the columns are the same only the rows are replaced, so that views, grants and indexes on the table stay. */
async function prepareTable(client: pg.Client, name: string, definitions: string[]): Promise<void> {
  // Two exports to one table take turns.
  await client.query('select pg_advisory_xact_lock(hashtextextended($1, 0))', [`stint export ${name}`]);
  const { rows } = await client.query(
    `select obj_description(oid, 'pg_class') as mark,
       array(select '"' || replace(attname, '"', '""') || '" ' || format_type(atttypid, atttypmod) from pg_attribute
         where attrelid = pg_class.oid and attnum > 0 and not attisdropped order by attnum) as definitions
     from pg_class where oid = to_regclass($1)`,
    [name],
  );
  const [found] = rows;
  if (found !== undefined && found.mark !== MARK)
    throw usageError(
      'foreign-table',
      `${name} exists, and no export made it, so it was left alone.`,
      'Name another with --table.',
    );
  if (isDeepStrictEqual(found?.definitions, definitions))
    return void (await client.query(`delete from ${name}`));
  if (found !== undefined) await client.query(`drop table ${name}`);
  await client.query(
    `create table ${name} (${definitions.join(', ')}); create index on ${name} (id); comment on table ${name} is '${MARK}'`,
  );
}

function columnsOf({ kind, brief }: Pass): TypedColumn[] {
  const own: TypedColumn[] = [
    {
      name: 'id',
      type: 'text',
      cell: (row) =>
        kind === 'groups' ? row.fields.key : (row.id ?? (isOfTextFile(row) ? row.source : null)),
    },
    { name: 'index', type: 'integer', cell: ({ index }) => index },
    { name: 'status', type: 'text', cell: ({ status }) => status },
    { name: 'error', type: 'text', cell: ({ error }) => error },
  ];
  const { schema } = brief;
  const fields = Object.entries(isObject(schema?.properties) ? schema.properties : {});
  const answers: TypedColumn[] =
    fields.length === 0
      ? [{ name: 'output', type: schema === null ? 'text' : typeOf(schema), cell: ({ output }) => output }]
      : fields.map(([name, field]) => ({
          name,
          type: typeOf(field),
          cell: ({ output }) => (isObject(output) ? output[name] : null),
        }));
  const named = withUniqueNames(answers, 'output_', new Set(own.map(({ name }) => name)));
  for (const { name } of named) requireName(name);
  return [...own, ...named];
}

/** A field that may also be null has the type of its other values. Anything else that is not one type is jsonb. */
function typeOf(schema: Json): string {
  const branches = isObject(schema) && Array.isArray(schema.anyOf) ? schema.anyOf : [schema];
  const types = branches.flatMap((branch) => {
    if (!isObject(branch)) return ['any'];
    return Array.isArray(branch.enum) && branch.type === undefined
      ? branch.enum.map((value) => (value === null ? 'null' : typeof value))
      : [branch.type ?? 'any'].flat();
  });
  const [type, other] = new Set(types.filter((each) => each !== 'null'));
  return (other === undefined && TYPES[String(type)]) || 'jsonb';
}
