/** From a line of any step back to the records that it came from. */

import { textsIn } from '../../core/answers/checker.js';
import { usageError } from '../../core/errors.js';
import { citationId, citedIn } from '../../core/steps/citations.js';
import { counted } from '../../core/text/counts.js';
import { inSnapshot } from '../../db/batch/export.js';
import { sourcePass } from '../../db/batch/passes.js';
import { readRecords, streamRecords } from '../../db/batch/records.js';
import { readFinished } from '../../db/batch/results.js';
import type { RecordStatus } from '../../schema/jobs/status.js';
import type { Json } from '../../schema/json.js';
import { answersOf, exampleOf } from '../eval/rows.js';
import type { Session } from '../session.js';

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

export function why(
  session: Session,
  jobId: string,
  order: { index: number; step?: string; revision?: number },
): Promise<Lineage> {
  const { index } = order;
  return inSnapshot(session.ledger, async (db) => {
    const { revision, pass: start } = await answersOf(db, jobId, order);
    const [row] = await readRecords(db, jobId, start, [index]);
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
      for await (const { derived } of streamRecords(db, jobId, pass, indexes))
        for (const parent of derived?.from ?? []) parents.add(parent);
      [pass, indexes] = [sourcePass(revision, pass), [...parents].sort((a, b) => a - b)];
      if (pass.name !== null) lineage.steps.push({ step: pass.name, indexes });
    }
    for await (const record of streamRecords(db, jobId, pass, indexes)) {
      lineage.records.push({
        ...exampleOf(record),
        source: record.source,
        ...(cited.has(citationId(record, row.derived?.firstSource)) && { cited: true }),
      });
    }
    return lineage;
  });
}
