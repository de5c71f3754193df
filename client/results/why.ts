/** From a line of any step back to the records that it came from. */

import { textsIn } from '../../core/answers/checker.js';
import { usageError } from '../../core/errors.js';
import { citationId, citedIn } from '../../core/steps/citations.js';
import { counted } from '../../core/text/counts.js';
import { inSnapshot } from '../../db/batch/export.js';
import type { Pass, Revision } from '../../db/batch/passes.js';
import type { StoredRecord } from '../../db/batch/records.js';
import { readRecords } from '../../db/batch/records.js';
import { readFinished } from '../../db/batch/results.js';
import type { Db } from '../../db/postgres/query.js';
import { only } from '../../db/postgres/query.js';
import type { RecordStatus } from '../../schema/jobs/status.js';
import type { Json } from '../../schema/json.js';
import { answersOf, exampleOf } from '../eval/rows.js';
import type { Session } from '../session.js';

const AT_ONCE = 1000;

export interface Lineage {
  step: string | null;
  index: number;
  status: RecordStatus | 'pending';
  output: Json;
  /** The rows that it came through, from the step before back to the first. */
  steps: { step: string; indexes: number[] }[];
  /** In input order. `cited`: the line's answer cites it. */
  records: { index: number; id: string | null; source: string; text: string; cited?: true }[];
}

/** The rows of a pass with these indexes, in order. */
export async function* rowsAt(
  db: Db,
  jobId: string,
  pass: Pass,
  indexes: number[],
): AsyncGenerator<StoredRecord> {
  const sorted = indexes.toSorted((a, b) => a - b);
  for (let from = 0; from < sorted.length; from += AT_ONCE)
    yield* await readRecords(db, jobId, pass.id, sorted.slice(from, from + AT_ONCE));
}

export function sourcePass({ steps, passes }: Revision, { step }: Pass): Pass {
  return only(passes.slice(steps[step]?.source));
}

export function why(
  session: Session,
  jobId: string,
  order: { index: number; step?: string; revision?: number },
): Promise<Lineage> {
  const { index } = order;
  return inSnapshot(session.ledger, async (db) => {
    const { revision, pass: start } = await answersOf(db, jobId, order);
    const [row] = await readRecords(db, jobId, start.id, [index]);
    if (row === undefined)
      throw usageError(
        'no-such-record',
        `There is no row ${index}${start.name ? ` in the step ${start.name}` : ''}.`,
        `It has ${counted(start.total, 'row')}, numbered from 0. --step names another step.`,
      );
    const output = (await readFinished(db, start, index, 1))[0]?.output ?? null;
    const cited = new Set(start.brief.members === 'cited' ? textsIn(output).flatMap(citedIn) : []);
    const lineage: Lineage = { step: start.name, index, status: row.status, output, steps: [], records: [] };
    let [pass, indexes] = [start, [index]];
    while (pass.step > 0) {
      const parents = new Set<number>();
      for await (const { derived } of rowsAt(db, jobId, pass, indexes))
        for (const parent of derived?.from ?? []) parents.add(parent);
      [pass, indexes] = [sourcePass(revision, pass), [...parents].sort((a, b) => a - b)];
      if (pass.name !== null) lineage.steps.push({ step: pass.name, indexes });
    }
    for await (const record of rowsAt(db, jobId, pass, indexes)) {
      lineage.records.push({
        ...exampleOf(record),
        source: record.source,
        ...(cited.has(citationId(record, row.derived?.firstSource)) && { cited: true }),
      });
    }
    return lineage;
  });
}
