import { sql } from 'drizzle-orm';
import { asText } from '../../core/templates/template.js';
import type { SampleRow } from '../../schema/batch/summaries.js';
import { unpackOptional, unpackText } from '../postgres/columns.js';
import { type Db, query } from '../postgres/query.js';
import { textOf } from './records.js';
import { OUTPUT } from './results.js';

export async function readSample(
  db: Db,
  jobId: string,
  passId: number,
  otherPassId: number | null,
): Promise<SampleRow[]> {
  const rows = await query<
    Omit<SampleRow, 'output' | 'previous'> & Record<'output' | 'previous' | 'derived', string | null>
  >(
    db,
    sql`
      with sample as materialized (
        select index, id, source, status, error, text_hash, derived, ${textOf(jobId)} as text, ${OUTPUT} as output
        from stint.records record where pass_id = ${passId}
      ), earlier as materialized (
        select id, source, text_hash, corrected, ${OUTPUT} as output from stint.records record
        where pass_id = ${otherPassId}
          and (id = any(array(select id from sample)) or text_hash = any(array(select text_hash from sample)))
      )
      select sample.*, previous, coalesce(corrected, false) as "previousCorrected" from sample left join lateral (
        select output as previous, corrected from earlier
        where earlier.text_hash = sample.text_hash or (earlier.id, earlier.source) = (sample.id, sample.source)
        order by earlier.text_hash = sample.text_hash desc, earlier.id is not distinct from sample.id desc limit 1
      ) nearest on true
      order by index`,
  );
  return rows.map((row) => ({
    index: row.index,
    id: unpackOptional(row.id),
    text: asText(JSON.parse(row.derived ?? '{}').scope?.item ?? unpackText(row.text)),
    status: row.status,
    output: JSON.parse(row.output ?? 'null'),
    error: unpackOptional(row.error),
    previous: JSON.parse(row.previous ?? 'null'),
    previousCorrected: row.previousCorrected,
  }));
}
