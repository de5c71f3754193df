import { type SQL, sql } from 'drizzle-orm';
import type { Marks } from '../../schema/batch/origins.js';
import type { RecordStatus } from '../../schema/jobs/status.js';
import type { Json } from '../../schema/json.js';
import { type RecordRow, type StoredRecord, unpackRecord } from '../batch/records.js';
import { marksOf, OUTPUT } from '../batch/results.js';
import { packText } from '../postgres/columns.js';
import { column, type Db, type Ledger, query } from '../postgres/query.js';
import type { SearchedPass } from './entries.js';
import { anyLexeme, anyPhrase, type Phrase, piecesOf, type Query } from './query.js';

export interface Criteria {
  query: Query;
  passes: SearchedPass[];
  /** Any part of a source's name. */
  source?: string;
  role?: string;
  /** Epoch milliseconds. */
  since?: number;
  before?: number;
  limit: number;
}

export interface Match extends StoredRecord {
  jobId: string;
  kind: SearchedPass['kind'];
  step: string | null;
  status: RecordStatus | 'pending';
  output: Json;
  marks: Marks | null;
  rank: number;
}

interface Row extends RecordRow {
  job_id: string;
  kind: Match['kind'];
  name: string | null;
  status: Match['status'];
  output: string | null;
  rank: number;
}

const all = (conditions: SQL[]): SQL => sql.join([sql`true`, ...conditions], sql` and `);

/** Each matching document's hash and rank. */
function ranked({ query: { clauses, excluded }, passes }: Criteria): SQL {
  const wanted = clauses.flat();
  const entire = [...clauses.map(anyPhrase), ...excluded.map((phrase) => `!${anyPhrase([phrase])}`)].join(
    ' & ',
  );
  const touched = anyPhrase([...wanted, ...excluded].flatMap(piecesOf));
  // Words that stand together as they were typed count double. Longer documents count for less.
  const rank = sql`
    ts_rank(words, ${anyLexeme(wanted.flat(2))}::tsquery, 1)
    * case when ${wanted.length > 1} and words @@ ${anyPhrase([wanted.flat()])}::tsquery then 2 else 1 end`;
  // The concatenation hides the index on job_id, which looks selective until Postgres has statistics.
  const inJobs = sql`job_id || '' = any(${column(passes, 'text', (pass) => pass.jobId)})`;
  const has = (phrase: Phrase): SQL =>
    sql`(${all(piecesOf(phrase).map((piece) => sql`bool_or(words @@ ${anyPhrase([piece])}::tsquery)`))})`;
  return sql`
    with parts as materialized (
      select hash, words from stint.search_documents where not whole and words @@ ${touched}::tsquery and ${inJobs}
    )
    select hash, ${rank} as rank from stint.search_documents
    where whole and words @@ ${entire}::tsquery and ${inJobs}
    union all
    select hash, max(${rank}) from parts group by hash
    having ${all([
      ...clauses.map((clause) => sql`(${sql.join(clause.map(has), sql` or `)})`),
      ...excluded.map((phrase) => sql`not ${has(phrase)}`),
    ])}`;
}

/** Folds A to Z alone, whatever the database's locale. */
const lower = (text: SQL): SQL => sql`lower(${text} collate "C")`;

function filters({ source, role, since, before }: Criteria): SQL {
  const ofRecord = (name: SQL): SQL =>
    lower(sql`(select ${name} from stint.records where pass_id = entry.pass_id and index = entry.index)`);
  const typed = (text: string): SQL => lower(sql`${packText(text)}::text`);
  return all(
    [
      since !== undefined && sql`time >= to_timestamp(${since}::float8 / 1000)`,
      before !== undefined && sql`time < to_timestamp(${before}::float8 / 1000)`,
      source !== undefined && sql`strpos(${ofRecord(sql`source`)}, ${typed(source)}) > 0`,
      role !== undefined && sql`${ofRecord(sql`role`)} = ${typed(role)}`,
    ].filter((condition) => condition !== false),
  );
}

/** Documents are taken best first, so entries and records are read only until the limit is reached. */
export function matchStatement(criteria: Criteria): SQL {
  return sql`
    select record.*, rank, job_id, kind, name, ${OUTPUT} as output,
      (select text from stint.blocks where job_id = pass.job_id and hash = record.text_hash) as text
    from (
      select rank, entry.* from (select * from (${ranked(criteria)}) found order by rank desc offset 0) document,
        lateral (
          select pass_id, index from stint.search_entries entry
          where hash = document.hash and pass_id + 0 = any(${column(criteria.passes, 'int', (pass) => pass.id)})
            and ${filters(criteria)}
          offset 0
        ) entry
      order by rank desc, pass_id desc, index limit ${criteria.limit}
    ) best,
    lateral (select * from stint.records where pass_id = best.pass_id and index = best.index offset 0) record,
    lateral (
      select kind, name, (select job_id from stint.revisions where id = revision_id) as job_id
      from stint.passes where id = best.pass_id offset 0
    ) pass
    order by rank desc, best.pass_id desc, best.index`;
}

/** An index is searched the moment it is written, when the planner still takes its tables for empty. */
export function usingIndexes<T>(ledger: Ledger, work: (tx: Db) => Promise<T>): Promise<T> {
  return ledger.transaction(async (tx) => {
    await tx.execute(sql`set local enable_seqscan = off; set local work_mem = '64MB'`);
    return work(tx);
  });
}

export async function findMatches(ledger: Ledger, criteria: Criteria): Promise<Match[]> {
  const rows = await usingIndexes(ledger, (tx) => query<Row>(tx, matchStatement(criteria)));
  return rows.map((row) => ({
    ...unpackRecord(row),
    jobId: row.job_id,
    kind: row.kind,
    step: row.name,
    status: row.status,
    output: JSON.parse(row.output ?? 'null'),
    marks: marksOf(row),
    rank: row.rank,
  }));
}
