/** What a person can say to an agent: rules, answers, entries of its note, and decisions on its calls. */

import { z } from 'zod';
import { idOf, rejectionReason } from '../../core/agent/note.js';
import { requireNotCheckedOut } from '../../core/environment/git.js';
import { usageError } from '../../core/errors.js';
import { hasWorkspace, requireKind } from '../../core/jobs/kinds.js';
import { getAgent, insertTask, latestTask, resetCounters, updateAgent } from '../../db/agent/agents.js';
import { resumeFleetOf } from '../../db/agent/fleet.js';
import * as notes from '../../db/agent/note.js';
import { applyControl } from '../../db/jobs/controls.js';
import { getJob, interruptJob, type Job, lockJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import { type Draft, draftSchema } from '../../schema/agent/note.js';
import type { HeldCall } from '../../schema/agent/status.js';
import { sendControl } from '../jobs/control.js';
import type { Session } from '../session.js';

/** Makes a change, and lets the job go on if it was paused for one of the reasons that `work` returns. */
async function change<T>(
  session: Session,
  jobId: string,
  work: (tx: Db, job: Job) => Promise<{ result: T; settles?: string[]; reopened?: boolean }>,
): Promise<T & { resumed: boolean }> {
  const changed = await session.ledger.transaction(async (tx) => {
    const job = requireKind(await lockJob(tx, jobId), hasWorkspace);
    const { result, settles = [], reopened = false } = await work(tx, job);
    const resumed = reopened || (job.runState === 'paused' && settles.includes(job.reason?.code ?? ''));
    if (resumed) await interruptJob(tx, jobId, { runState: 'running', reason: null });
    if (resumed) await resumeFleetOf(tx, job);
    return { ...result, resumed };
  });
  if (changed.resumed) await session.wake(jobId);
  return changed;
}

interface Told {
  /** Null if the job was complete, and the words have started a follow-up. */
  rule: number | null;
  /** The id of the question that it answered. */
  answered: string | null;
  resumed: boolean;
}

/** Adds a rule, word for word. It answers `question`, or else the question that the job is waiting on. */
export function tell(session: Session, jobId: string, text: string, question?: string): Promise<Told> {
  if (text.trim() === '')
    throw usageError('bad-usage', 'The message is empty.', 'Give the rule or the answer, in quotes.');
  return change<Omit<Told, 'resumed'>>(session, jobId, async (tx, job) => {
    if (job.runState === 'complete' && question === undefined) {
      await startFollowUp(session, tx, job, text);
      return { result: { rule: null, answered: null }, reopened: true };
    }
    const open = await notes.openQuestions(tx, jobId);
    const awaited =
      job.reason?.code === 'question' ? open.findLast(({ reason }) => reason === null) : undefined;
    const asked = question === undefined ? awaited : open.find((entry) => idOf(entry) === question);
    if (question !== undefined && asked === undefined)
      throw usageError(
        'no-such-question',
        `${question} is not an open question.`,
        '`stint status <job>` lists them.',
      );

    await resetCounters(tx, jobId);
    if (asked === undefined)
      return { result: { rule: await notes.addRule(tx, jobId, text), answered: null } };
    const { turns: turn } = await getAgent(tx, jobId);
    const answer = { jobId, turn, task: asked.task, kind: 'closed', author: 'person' } as const;
    await notes.addEntry(tx, { ...answer, text: asked.text, reason: text }, [asked.number]);
    const rule = await notes.addRule(tx, jobId, `You asked: ${asked.text} The answer: ${text}`);
    return { result: { rule, answered: idOf(asked) }, settles: asked === awaited ? ['question'] : [] };
  });
}

/** A new task of the same job, with its note, checks and branch. What its owner has changed since is accepted. */
async function startFollowUp(session: Session, tx: Db, job: Job, request: string): Promise<void> {
  const { turns, snapshot, branch } = await getAgent(tx, job.id);
  if (branch === null) await applyControl(tx, job, { name: 'accept' }, session.settings.host);
  else if (job.host === session.settings.host) await requireNotCheckedOut(branch.top, job.branch ?? '');
  const { number = 0, phase = 0, tools } = (await latestTask(tx, job.id)) ?? {};
  await insertTask(tx, {
    jobId: job.id,
    number: number + 1,
    phase,
    tools,
    baseline: snapshot,
    fromTurn: turns,
    request,
  });
  await resetCounters(tx, job.id);
}

export async function withdraw(session: Session, jobId: string, number: number): Promise<void> {
  await change(session, jobId, async (tx) => {
    if (!(await notes.rulesTold(tx, jobId)).some((rule) => rule.number === number))
      throw usageError(
        'no-such-rule',
        `The job has no rule ${number} from \`stint tell\`.`,
        '`stint note <job>` lists them.',
      );
    await notes.withdrawRule(tx, jobId, number);
    // Earlier turns still contain the rule, so the stint must end.
    await updateAgent(tx, jobId, { restart: true });
    return { result: {} };
  });
}

export interface Note {
  entries: notes.EntryRow[];
  next: string | null;
  rules: notes.ToldRule[];
}

/** As the task under way sees it, or with `history` every entry there has been. */
export async function readNote({ ledger: { db } }: Session, jobId: string, history = false): Promise<Note> {
  requireKind(await getJob(db, jobId), hasWorkspace);
  const task = await latestTask(db, jobId);
  const entries = history
    ? await notes.noteHistory(db, jobId)
    : await notes.noteOf(db, task ?? { jobId, number: 0 });
  return {
    entries,
    next: task?.doneTurn === null ? task.next : null,
    rules: await notes.rulesTold(db, jobId),
  };
}

interface NoteEdit {
  add?: Partial<Draft>;
  remove?: string[];
}

/** A running stint cannot see edits to the note, so it is given one last turn, and the next stint reads the edit. */
export async function editNote(
  session: Session,
  jobId: string,
  { add, remove = [] }: NoteEdit,
): Promise<void> {
  const refuse = (why: string): Error =>
    usageError(
      'bad-note',
      `The note was not changed: ${why}.`,
      '`stint note <job>` shows it; see also --help.',
    );
  await change(session, jobId, async (tx) => {
    const live = (await notes.noteHistory(tx, jobId)).filter(({ ended }) => ended === null);
    const named = (ids: string[] = []): notes.EntryRow[] => live.filter((entry) => ids.includes(idOf(entry)));
    const missing = remove.find((id) => named([id]).length === 0);
    if (missing !== undefined) throw refuse(`the note has no entry ${missing}`);
    if (add !== undefined) {
      const { data: draft, error } = draftSchema.safeParse(add);
      if (error !== undefined) throw refuse(z.prettifyError(error));
      const rejection = rejectionReason(draft, live, 'person');
      if (rejection !== null) throw refuse(rejection);
      const replaced = named(draft.replaces);
      const { kind, text, reason } = draft;
      const entry = {
        jobId,
        kind,
        text,
        reason,
        task: replaced[0]?.task,
        turn: (await getAgent(tx, jobId)).turns,
      };
      await notes.addEntry(
        tx,
        { ...entry, author: 'person' },
        replaced.map(({ number }) => number),
      );
    }
    await notes.removeEntries(
      tx,
      jobId,
      named(remove).map(({ number }) => number),
    );
    await updateAgent(tx, jobId, { restart: true });
    return { result: {} };
  });
}

export interface Decision {
  approved: boolean;
  /** The call that the person has seen. Any other is left waiting. */
  call?: string;
  reason?: string;
}

export async function decide(
  session: Session,
  jobId: string,
  { approved, ...decision }: Decision,
): Promise<HeldCall & { resumed: boolean }> {
  const { held, isChanged } = await sendControl(session, jobId, {
    name: approved ? 'approve' : 'deny',
    ...decision,
  });
  return { ...(held as HeldCall), resumed: isChanged };
}
