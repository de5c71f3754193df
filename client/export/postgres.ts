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

/** A table's comment says that an export made it, from which job and with which columns. */
const MARK = /^Written by stint export from job (\w+), with (\d+) columns\./;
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
  jobId: string,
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
  const warnings: string[] = [];
  let [replaced, withoutId] = [0, 0];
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
    const definitions = columns.map((column) => `${quoted(column.name)} ${column.type}`);
    const earlier = await prepareTable(client, name, jobId, definitions);
    if (earlier !== jobId) warnings.push(`It replaced the export of job ${earlier}.`);
    const insert = `insert into ${name} select * from unnest(${columns.map(({ type }, at) => `$${at + 1}::${type}[]`).join(', ')})`;
    for await (const page of pages) {
      const cells = columns.map((column) => page.map((row) => cellOf(column, row)));
      withoutId += cells[0]?.filter((id) => id === null).length ?? 0;
      await client.query(insert, cells);
    }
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
  if (replaced > 0)
    warnings.push(
      `NUL and half of a surrogate pair, which Postgres cannot hold, became U+FFFD: ${counted(replaced, 'value')}.`,
    );
  if (withoutId > 0)
    warnings.push(
      `${counted(withoutId, 'row')} had no id. Run the job again with --id-field, which costs nothing, and export again.`,
    );
  return { columns: columns.map((column) => column.name), warnings };
}

function requireName(name: string): string {
  if (name !== '' && !name.includes('\0') && Buffer.byteLength(name) <= NAME_BYTES) return name;
  throw usageError(
    'bad-usage',
    `${JSON.stringify(name)} cannot name a table or a column.`,
    `Postgres takes names of 1 to ${NAME_BYTES} bytes.`,
  );
}

/**
 * Where the columns are the same only the rows are replaced, so that views, grants and indexes on the table stay.
 * Returns the job whose rows the table had, or else this one.
 */
async function prepareTable(
  client: pg.Client,
  name: string,
  jobId: string,
  definitions: string[],
): Promise<string> {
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
  const [mark, earlier = jobId, width] = MARK.exec(found?.mark ?? '') ?? [];
  if (found !== undefined && mark === undefined)
    throw usageError(
      'foreign-table',
      `${name} exists, and no export made it, so it was left alone.`,
      'Name another with --table.',
    );
  if (found?.definitions.length > Number(width))
    throw usageError(
      'foreign-table',
      `${name} has gained a column since it was exported, so it was left alone.`,
      'Keep your own columns in a table that joins it by id, or name another with --table.',
    );
  if (isDeepStrictEqual(found?.definitions, definitions)) await client.query(`delete from ${name}`);
  else
    await client.query(
      `${found ? `drop table ${name};` : ''} create table ${name} (${definitions.join(', ')}); create index on ${name} (id)`,
    );
  await client.query(
    `comment on table ${name} is 'Written by stint export from job ${jobId}, with ${definitions.length} columns.'`,
  );
  return earlier;
}

function columnsOf({ kind, brief }: Pass): TypedColumn[] {
  const own: TypedColumn[] = [
    {
      name: 'id',
      type: 'text',
      cell: (row) => (kind === 'groups' ? row.fields.key : (row.id ?? placeOf(row))),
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
  const evidence = [
    ...new Set(brief.checks.flatMap(({ quoted, field }) => (quoted ? [field ?? 'output'] : []))),
  ].flatMap((field) =>
    Object.entries({
      page: answers.some(({ name, type }) => name === field && type !== 'jsonb') ? 'integer' : 'jsonb',
      unchecked: 'boolean',
    }).map(
      ([suffix, type]): TypedColumn => ({
        name: `${field}_${suffix}`,
        type,
        cell: (row) => row.evidence?.[`${field}_${suffix}`],
      }),
    ),
  );
  const named = withUniqueNames([...answers, ...evidence], 'output_', new Set(own.map(({ name }) => name)));
  for (const { name } of named) requireName(name);
  return [...own, ...named];
}

/** A file's path, with its page or line as in `report.pdf#page=2`. */
function placeOf(row: ExportedRow): string | null {
  return isOfTextFile(row)
    ? [row.source, ...Object.entries(row.fields).map((pair) => pair.join('='))].join('#')
    : null;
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
