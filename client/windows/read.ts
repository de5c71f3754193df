import { type StintError, usageError } from '../../core/errors.js';
import { KINDS } from '../../core/jobs/kinds.js';
import { fillFrame } from '../../core/windows/frame.js';
import { inSnapshot } from '../../db/batch/export.js';
import { indexPass } from '../../db/batch/passes.js';
import {
  type CallKey,
  callsOfAgent,
  callsOfRecords,
  type RecordCalls,
  readCalls,
  recordsOfCall,
} from '../../db/calls/calls.js';
import { joinParts, type Part, partsOfStint } from '../../db/calls/outlines.js';
import { getJob, type Job, jobsWithPrefix } from '../../db/jobs/jobs.js';
import { type Db, only } from '../../db/postgres/query.js';
import { layOut } from '../../providers/sections.js';
import { type Place, placeSchema, type ShownWindow } from '../../schema/calls/shown-window.js';
import { findRevision } from '../results/read.js';
import { stepPass } from '../results/steps.js';
import type { Session } from '../session.js';
import { tokensIn } from './sections.js';
import { loadTexts } from './texts.js';

/** The calls that were made for a place. */
interface Found extends Pick<ShownWindow, 'unit' | 'stint' | 'revision' | 'duplicateOf'> {
  keys: CallKey[];
  /** The parts that their windows follow. */
  earlier: Part[];
}

/** The window of an agent's turn or of a batch's record: the exact request, and its sections. */
export async function readWindow(session: Session, jobId: string, given: Place): Promise<ShownWindow> {
  const place = checked(given);
  return inSnapshot(session.ledger, (db) => windowAt(db, jobId, place));
}

export async function windowAt(db: Db, jobId: string, place: Place): Promise<ShownWindow> {
  const job = await getJob(db, jobId);
  const { keys, earlier, ...found } = await (KINDS[job.kind].unit === 'turn' ? findTurn : findRecord)(
    db,
    job,
    place,
  );
  const { number, call = keys.length } = place;
  if (call > keys.length) {
    throw usageError(
      'no-such-call',
      `There is no call ${call} for ${found.unit} ${number} of job ${jobId}, which took ${keys.length}.`,
      'Leave the call out to see the last.',
    );
  }
  const calls = await readCalls(db, keys);
  const { facts, part } = only(calls.slice(call - 1));
  const outline = joinParts([...earlier, part]);
  const texts = (await loadTexts(db, facts.job, [outline]))(outline);
  const { sections } = layOut(outline.frame, texts);
  return {
    job: jobId,
    number,
    ...found,
    records: await recordsOfCall(db, only(keys.slice(call - 1))),
    call,
    calls: calls.map((each) => each.facts),
    tokens: tokensIn(sections),
    sections,
    request: fillFrame(outline.frame, texts) as ShownWindow['request'],
  };
}

function checked(place: Place): Place {
  const { data, error } = placeSchema.safeParse(place);
  if (data !== undefined) return data;
  throw usageError(
    'bad-usage',
    `That names no window: ${error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; ')}.`,
    'Records count from 0; turns, calls and revisions from 1.',
  );
}

/** A call that brought no reply belongs to the turn that it was a try for, which may be still to come. */
async function findTurn(db: Db, { id }: Job, { number, revision, group }: Place): Promise<Found> {
  if (revision !== undefined || group)
    throw usageError(
      'wrong-kind',
      `Job ${id} is an agent job, which has no revisions or groups.`,
      'Name a turn by its number alone.',
    );
  const calls = await callsOfAgent(db, id);
  const turns = calls.filter(({ turn }) => turn !== null);
  const [before, own] = [turns[number - 2], turns[number - 1]];
  const keys = calls.slice(before && calls.indexOf(before) + 1, own && calls.indexOf(own) + 1);
  if (number < 1 || number > turns.length + 1 || keys.length === 0) {
    throw usageError(
      'no-such-turn',
      `Job ${id} has no turn ${number}.`,
      turns.length === 0 ? 'It has taken none yet.' : `Its turns are 1 to ${turns.length}.`,
    );
  }
  const earlier = before?.stint ? await partsOfStint(db, id, before.stint, number) : [];
  return { unit: 'turn', stint: own?.stint ?? null, revision: null, duplicateOf: null, keys, earlier };
}

async function findRecord(db: Db, { id, kind }: Job, place: Place): Promise<Found> {
  const revision = await findRevision(db, id, place.revision);
  const [unit, pass] = place.group
    ? (['group', indexPass(revision)] as const)
    : (['record', stepPass(revision, place.step)] as const);
  const [record] = pass ? await callsOfRecords(db, { jobId: id, pass }, place.number) : [];
  if (record === undefined) {
    throw usageError(
      `no-such-${unit}`,
      `Job ${id} has no ${unit} ${place.number}.`,
      KINDS[kind].isPreview
        ? "A sample's records keep their indexes in the input, which are printed beside their answers."
        : pass?.total
          ? `Its ${unit}s are 0 to ${pass.total - 1}.`
          : `It has no ${unit}s.`,
    );
  }
  if (record.calls.length === 0) throw await noWindow(db, id, unit, record);
  const { duplicateOf, calls: keys } = record;
  return { unit, stint: null, revision: revision.number, duplicateOf, keys, earlier: [] };
}

async function noWindow(db: Db, jobId: string, unit: string, record: RecordCalls): Promise<StintError> {
  const { status, answeredBy, index } = record;
  const because = (
    why: string,
    remedy = `\`stint export ${jobId}\` shows its text and its result.`,
  ): StintError =>
    usageError('no-window', `There is no window for ${unit} ${index} of job ${jobId}: ${why}.`, remedy);
  if (status === 'pending')
    return because(
      'no call for it has come back yet',
      `\`stint status ${jobId}\` shows how far the job has got.`,
    );
  if (status === 'empty' || status === 'skipped') return because(`it is ${status}, so no call was made`);
  if (answeredBy === null)
    return because('it failed before any call was made, or its windows have been pruned');
  const isGone = (await jobsWithPrefix(db, answeredBy)).length === 0;
  return because(
    isGone
      ? `its answer came from job ${answeredBy}, which has been deleted with its windows`
      : 'no model wrote its answer, or its windows have been pruned',
  );
}
