import type pg from 'pg';
import { codeOf, messageOf, type StintError, serviceError, usageError } from '../core/errors.js';
import { sum } from '../core/text/counts.js';
import { safePath } from './files/sources.js';
import { LIMITS } from './limits.js';
import { type LoneTable, Reading } from './reading.js';
import { distinctNamer } from './tables/columns.js';
import { type Row, rowsToDrafts } from './tables/rows.js';
import type { InputOptions } from './types.js';

const BATCH_ROWS = 2000;
const BATCH_CHARACTERS = 1 << 20;
const CONNECT_MILLISECONDS = 15_000;
const BOOLEAN = 16;
const EXAMPLE = "as in --query 'select id, body from tickets order by id'";

export function isDatabaseUrl(input: string): boolean {
  return /^postgres(ql)?:\/\//i.test(input);
}

/** The address with no password, to store or show. Throws a usage error, which quotes none of it, if it is not a URL. */
export function withoutPassword(address: string): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  // An unescaped / ? or # ends the host early, which leaves part of the password further on.
  if (url === undefined || `${url.pathname || url.search}${url.hash}`.includes('@')) {
    throw usageError(
      'bad-usage',
      "The database's address is not a valid URL.",
      'Write it as postgres://user:password@host:5432/database, with %2F, %3F and %23 for / ? and # in the password, or set PGPASSWORD.',
    );
  }
  url.password = '';
  for (const name of [...url.searchParams.keys()]) if (/password/i.test(name)) url.searchParams.delete(name);
  return url.href;
}

/** The rows of --query as a table. Their source is `postgres/` and the name of the database. */
export function readDatabase(inputs: string[], options: InputOptions): LoneTable {
  const [address = ''] = inputs;
  const { query, root } = options;
  if (!inputs.some(isDatabaseUrl))
    throw usageError(
      'bad-usage',
      '--query needs a database to ask.',
      'Give a postgres:// address as the input.',
    );
  if (inputs.length > 1)
    throw usageError('bad-usage', 'A database must be the only input.', 'Read the others in another job.');
  // A remote caller could otherwise reach any database that this machine can.
  if (root !== undefined)
    throw usageError(
      'outside-root',
      'A database is not a path within the root.',
      'Send its rows, or use the command.',
    );
  const shown = withoutPassword(address);
  if (!query?.trim())
    throw usageError('bad-usage', `${shown} needs a query.`, `Say which rows to read, ${EXAMPLE}.`);
  const reading = new Reading(safePath(`postgres${new URL(shown).pathname}`), options);
  reading.report.format = 'postgres';
  const drafts = rowsToDrafts(queryRows({ address, shown, query }, reading), reading);
  return { reading, drafts, ifEmpty: 'The query gave no rows. Check its conditions.' };
}

/** A cursor gives every row from one snapshot, and only a batch of them is in memory at once. */
async function* queryRows(
  { address, shown, query }: { address: string; shown: string; query: string },
  reading: Reading,
): AsyncGenerator<Row[]> {
  const { Client } = (await import('pg')).default;
  let client: pg.Client | undefined;
  try {
    client = new Client({
      connectionString: address,
      connectionTimeoutMillis: CONNECT_MILLISECONDS,
      fallback_application_name: 'stint',
      // Values stay as Postgres writes them, since a number or a Date would round some.
      types: {
        getTypeParser: (type: number) => (type === BOOLEAN ? (text: string) => String(text === 't') : String),
      },
    });
    // A lost connection also fails the next query, which is where it is reported.
    client.on('error', () => {});
    await client.connect();
    // Without synchronize_seqscans, a query with no ORDER BY starts wherever another scan of its table has got to.
    await client.query(`begin isolation level repeatable read read only;
      set local datestyle = iso; set local cursor_tuple_fraction = 1; set local synchronize_seqscans = off`);
    // The extended protocol takes one statement only, so the query cannot end the read-only transaction.
    const declare = { text: `declare stint_input no scroll cursor for ${query}`, queryMode: 'extended' };
    await client.query(declare);
    let line = 0;
    for (let wanted = 10; ; ) {
      const { rows, fields } = await client.query<(string | null)[]>({
        text: `fetch ${wanted} from stint_input`,
        rowMode: 'array',
      });
      if (rows.length === 0) return;
      const names = fields.map(({ name }) => name).map(distinctNamer());
      const sizes = rows.map((values) => sum(values, (value) => value?.length ?? 0));
      const tooLarge = sizes.findIndex((size) => size > LIMITS.recordSize);
      if (tooLarge !== -1) throw reading.tooLarge(line + tooLarge + 1, LIMITS.recordSize);
      yield rows.map((values) => ({
        line: ++line,
        fields: Object.fromEntries(names.map((name, column) => [name, values[column] ?? null])),
      }));
      const fitting = Math.ceil((BATCH_CHARACTERS * rows.length) / (sum(sizes, Number) + 1));
      wanted = Math.min(BATCH_ROWS, 4 * wanted, fitting);
    }
  } catch (error) {
    throw codeOf(error) === 'input-limit' ? error : explained(error, shown);
  } finally {
    await client?.end();
  }
}

/** The cause is left off, since the driver's errors can hold the whole address. */
function explained(error: unknown, shown: string): StintError {
  const cause = messageOf(error).replace(/\.$/, '');
  const code = codeOf(error) ?? '';
  if (/^(28|3D)/.test(code) || cause.startsWith('SASL')) {
    const reason = cause.startsWith('SASL') ? 'it asks for a password' : cause;
    const remedy =
      'Check the user, the password and the name of the database. ~/.pgpass can hold the password, and so can PGPASSWORD except for a schedule.';
    return usageError('input-database', `${shown} refused the connection: ${reason}.`, remedy);
  }
  if (/^(0A|2[0-9]|3[89F]|42|P0)\w{3}$/.test(code))
    return usageError(
      'input-query',
      `The query failed: ${cause}.`,
      `Give one SELECT that only reads, ${EXAMPLE}.`,
    );
  return serviceError(
    'input-database',
    `Could not read from ${shown}: ${cause}.`,
    'Check the host and port, and that the server is running, then try again.',
  );
}
