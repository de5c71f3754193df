/** Opens a hit among the records around it. */
import { usageError } from '../../core/errors.js';
import { hasRecords } from '../../core/jobs/kinds.js';
import { counted } from '../../core/text/counts.js';
import { inSnapshot } from '../../db/batch/export.js';
import { indexPass, latestRevision, type Pass, type Revision } from '../../db/batch/passes.js';
import { searchedPasses } from '../../db/search/indexing.js';
import { type AnsweredRow, indexesAround, membersOf, readPlaces } from '../../db/search/rows.js';
import type { SearchedPass } from '../../db/search/segments.js';
import type { Shown, ShownRecord, ShowRequest } from '../../schema/jobs/search.js';
import { requireKindOf } from '../jobs/find.js';
import type { Session } from '../session.js';
import { headingOf } from './search/hit.js';
import { stepPass } from './steps.js';

export const DEFAULT_AROUND = 2;
const LARGEST_INDEX = 2 ** 31 - 1;

export async function show(session: Session, jobId: string, request: ShowRequest): Promise<Shown> {
  const { index, around = DEFAULT_AROUND } = request;
  for (const [name, value] of Object.entries({ index, around })) {
    if (!Number.isInteger(value) || value < 0)
      throw usageError(
        'bad-usage',
        `The value of ${name} cannot be ${value}.`,
        'Give a whole number, 0 or more.',
      );
  }
  await requireKindOf(session, jobId, hasRecords);
  return inSnapshot(session.ledger, async (db) => {
    const revision = await latestRevision(db, jobId);
    const passes = await searchedPasses(db, [jobId]);
    const searched = ({ id }: Pass): SearchedPass => passes.find((pass) => pass.id === id) as SearchedPass;
    const named = passOf(revision, request);
    const [row] = index < named.total ? await readPlaces(db, [{ pass: searched(named), index }]) : [];
    if (row === undefined) {
      const noun = named.kind === 'groups' ? 'group' : 'record';
      throw usageError(
        `no-such-${noun}`,
        `There is no ${noun} ${index}${named.name === null ? '' : ` in the step ${named.name}`}.`,
        `There ${named.total === 1 ? 'is' : 'are'} ${counted(named.total, noun)}, numbered from 0. \`stint search\` gives each hit's index.`,
      );
    }

    const reach = Math.min(around, LARGEST_INDEX);
    const read = async (pass: Pass, indexes: number[]): Promise<ShownRecord[]> =>
      (
        await readPlaces(
          db,
          indexes.map((each) => ({ pass: searched(pass), index: each })),
        )
      ).map(recordOf);
    if (named === indexPass(revision)) {
      const members = await membersOf(db, revision.records.id, index, 2 * reach + 2);
      const records = await read(revision.records, members.slice(0, 2 * reach + 1));
      return { ...headingOf(row), records, previous: null, next: members[2 * reach + 1] ?? null };
    }
    const { before, after } = await indexesAround(db, named.id, row, reach + 1);
    const records = await read(named, [...before.slice(0, reach).reverse(), index, ...after.slice(0, reach)]);
    return { ...headingOf(row), records, previous: before[reach] ?? null, next: after[reach] ?? null };
  });
}

function passOf(revision: Revision, { step, group }: ShowRequest): Pass {
  if (step !== undefined) return stepPass(revision, step);
  const pass = group ? indexPass(revision) : revision.records;
  if (pass !== undefined) return pass;
  throw usageError(
    'no-such-group',
    'The job has no index of conversations or groups, or has not begun it.',
    'Leave out --group, or name a step with --step.',
  );
}

function recordOf({ index, id, role, time, status, text, output, marks }: AnsweredRow): ShownRecord {
  return { index, id, role, time, status, text, summary: output, ...marks };
}
