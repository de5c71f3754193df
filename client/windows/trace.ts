import { KINDS } from '../../core/jobs/kinds.js';
import { withdrawnRules } from '../../db/agent/history.js';
import { inSnapshot, revisionsOf } from '../../db/batch/export.js';
import { getRevision } from '../../db/batch/passes.js';
import { getJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { Origin } from '../../schema/calls/window.js';
import type { Session } from '../session.js';
import { findPhrase, type PhraseMatch, patternOf } from './phrase.js';
import { recordWindows, turnWindows } from './walk.js';

/** A turn or a record whose window holds the phrase. */
export interface Presence extends PhraseMatch {
  number: number;
  stint: number | null;
  revision: number | null;
}

/** An agent's boundaries are at turns, and a batch's at revisions. */
export interface Boundary {
  /** `left-rules`: it is no longer restated, though the window still holds it somewhere. */
  event: 'appeared' | 'left-rules' | 'vanished';
  turn: number | null;
  revision: number | null;
  why: string;
}

export interface Trace {
  job: string;
  phrase: string;
  unit: 'turn' | 'record';
  /** How many turns, or records of all revisions, have a window. */
  searched: number;
  present: Presence[];
  boundaries: Boundary[];
}

type Findings = Omit<Trace, 'job' | 'phrase'>;

/** Looks for a phrase in every turn's window, or in the windows of every record of every revision. */
export async function trace(session: Session, jobId: string, phrase: string): Promise<Trace> {
  const pattern = patternOf(phrase);
  return inSnapshot(session.ledger, async (db) => {
    const { kind } = await getJob(db, jobId);
    return {
      job: jobId,
      phrase,
      ...(await (KINDS[kind].unit === 'turn' ? traceTurns : traceRecords)(db, jobId, pattern)),
    };
  });
}

async function traceTurns(db: Db, jobId: string, pattern: RegExp): Promise<Findings> {
  const withdrawn = (await withdrawnRules(db, jobId)).find(({ text }) => text.search(pattern) !== -1);
  const ruleGone = withdrawn ? `a person withdrew rule ${withdrawn.number}` : 'the rules changed';
  const found: Findings = { unit: 'turn', searched: 0, present: [], boundaries: [] };
  const known = new Map<string, string>();
  let before: { stint: number; seen: PhraseMatch | null } | undefined;
  for await (const { turn, stint, sections } of turnWindows(db, jobId)) {
    if (stint !== before?.stint) known.clear();
    const [was, seen] = [before?.seen ?? null, findPhrase(pattern, sections, known)];
    const mark = (event: Boundary['event'], why: string): unknown =>
      found.boundaries.push({ event, turn, revision: null, why });
    if (seen !== null) found.present.push({ number: turn, stint, revision: null, ...seen });
    if (seen !== null && was === null) mark('appeared', `it came in ${named(seen.origins)}`);
    else if (seen?.restated === false && was?.restated) mark('left-rules', ruleGone);
    else if (seen === null && was?.restated)
      mark('vanished', `${ruleGone}, and stint ${stint} began without it`);
    else if (seen === null && was !== null)
      mark('vanished', `stint ${stint} began, and ${lossOf(was.origins)}`);
    found.searched++;
    before = { stint, seen };
  }
  return found;
}

/** Within a stint a window only grows, so text can disappear only when a new stint begins. */
function lossOf(origins: Origin[]): string {
  if (origins.every((origin) => origin === 'rules'))
    return 'its earlier copies in the rules were left behind';
  const rebuilt = origins.filter(
    (origin) => !['reply', 'result', 'markup', 'instruction', 'rules'].includes(origin),
  );
  if (rebuilt.length > 0) return `it is no longer in ${named(rebuilt)}`;
  return 'it was only in the transcript, which was left behind; the note does not have it';
}

async function traceRecords(db: Db, jobId: string, pattern: RegExp): Promise<Findings> {
  const found: Findings = { unit: 'record', searched: 0, present: [], boundaries: [] };
  let before: Origin[] = [];
  for (const { id, number: revision } of await revisionsOf(db, jobId)) {
    const origins = new Set<Origin>();
    const searchedBefore = found.searched;
    for await (const { index, layouts } of recordWindows(db, jobId, (await getRevision(db, id)).records)) {
      found.searched++;
      const seen = layouts
        .map(({ sections }) => findPhrase(pattern, sections))
        .findLast((each) => each !== null);
      if (!seen) continue;
      found.present.push({ number: index, stint: null, revision, ...seen });
      for (const origin of seen.origins) origins.add(origin);
    }
    // A revision that has made no call yet says nothing either way.
    if (found.searched === searchedBefore) continue;
    const now = [...origins];
    const mark = (event: Boundary['event'], why: string): unknown =>
      found.boundaries.push({ event, turn: null, revision, why });
    if (before.length === 0 && now.length > 0) mark('appeared', `it came in ${named(now)}`);
    else if (before.length > 0 && now.length === 0) mark('vanished', `it is no longer in ${named(before)}`);
    else if (before.includes('rules') && !origins.has('rules')) mark('left-rules', 'the rules changed');
    before = now;
  }
  return found;
}

const NAMES: Record<Origin, string> = {
  system: 'the system prompt',
  tools: 'the tools',
  brief: 'the brief',
  markup: 'the markup',
  context: 'the context',
  record: 'a record',
  attachment: 'an attachment',
  instruction: 'the instruction',
  rules: 'the rules',
  changes: 'the list of changes',
  checks: "the checks' results",
  note: 'the note',
  item: 'the item',
  reply: "the model's reply",
  result: "a tool's result",
  next: 'the next step',
};

function named(origins: Origin[]): string {
  return new Intl.ListFormat('en-GB').format(origins.map((origin) => NAMES[origin]));
}
