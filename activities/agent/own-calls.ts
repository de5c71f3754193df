import { z } from 'zod';
import { agentLimitsOf } from '../../core/agent/limits.js';
import { entryLine, idOf, rejectionReason, verificationLabel } from '../../core/agent/note.js';
import {
  type InputOf,
  OWN_INPUTS,
  type OwnTool,
  type ParsedNote,
  parseNoteLeniently,
} from '../../core/agent/own-tools.js';
import { grade } from '../../core/agent/restart-test.js';
import { isVague, unclearIn } from '../../core/agent/wording.js';
import { clip } from '../../core/text/clip.js';

import { oneLine } from '../../core/text/markdown.js';
import { checksText } from '../../core/windows/agent-head.js';
import { sleepAgent, type Task, updateAgent, updateTask } from '../../db/agent/agents.js';
import type { EntryRow } from '../../db/agent/note.js';
import { addEntry, isNewEvidence, noteOf } from '../../db/agent/note.js';
import { endStint, markProgress, type Stint, updateStint } from '../../db/agent/stints.js';
import { interruptJob, isActive } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { Draft, Evidence } from '../../schema/agent/note.js';
import { commitTask, uncommittableFiles } from './branch.js';
import { isUntouched } from './checkpoint.js';
import { type Results, resultsOf } from './checks.js';
import { isLastTask, type WorkspaceContext } from './context.js';
import { textOfHandle } from './outputs.js';
import { checksFailed, fail, pauseForPerson, QUESTION } from './stops.js';
import { hashFile, type Outcome, readOutput, readText, searchOutput } from './workspace/index.js';

const MOST_WRONG_ANSWERS = 3;
const MOST_REFUSALS = 5;

export interface ToolContext extends WorkspaceContext {
  task: Task;
  stint: Stint;
  /** The number of characters allowed for the result. */
  room: number;
}

/** Makes the call's changes, in the transaction that records its result. Null if the job has halted. */
type ToolEffect = ((tx: Db) => Promise<Outcome>) | null;

function succeeded(tried: string, output: string): Outcome {
  return { tried, output, failure: null, paged: true };
}

export function refused(tried: string, why: string, output: string): Outcome {
  return { tried, output, failure: { class: why, retry: 'no' }, paged: true };
}

const CALLS: { [Name in OwnTool]: (context: ToolContext, input: InputOf<Name>) => Promise<ToolEffect> } = {
  note,
  recall,
  output,
  ask,
  wait,
  finish,
};

export async function callOwnTool<Name extends OwnTool>(
  context: ToolContext,
  name: Name,
  input: unknown,
): Promise<ToolEffect> {
  const parsed = name === 'note' ? parseNoteLeniently(input) : null;
  if (parsed !== null) return note(context, parsed.good, parsed);
  const { data, error } = OWN_INPUTS[name].safeParse(input);
  if (error !== undefined) return async () => refused(name, 'bad-input', z.prettifyError(error));
  return CALLS[name](context, data as InputOf<Name>);
}

function authorship({ job, agent, task }: ToolContext) {
  return {
    jobId: job.id,
    task: task.item > 0 ? task.number : null,
    author: 'agent',
    turn: agent.turns,
  } as const;
}

async function note(
  context: ToolContext,
  { entries, next }: InputOf<'note'>,
  { faults = [], positions }: Partial<ParsedNote> = {},
): Promise<ToolEffect> {
  const { job, task, room } = context;
  const needsChecks = entries.some((draft) => draft.check !== undefined);
  const results = needsChecks ? await resultsOf(context, task, { reuse: true, room }) : [];
  if (results === null) return null;
  const citations = await Promise.all(entries.map((draft) => evidenceOf(context, draft, results)));

  return async (tx) => {
    const lines: string[] = [];
    let refusals = faults.length;
    for (const [at, draft] of entries.entries()) {
      const live = draft.replaces?.length ? await noteOf(tx, task) : [];
      const rejection = rejectionReason(draft, live, 'agent');
      if (rejection !== null) {
        lines.push(`Entry ${positions?.[at] ?? at + 1} was not written: ${rejection}.`);
        refusals++;
        continue;
      }
      const { evidence = null, doubt = null } = citations[at] ?? {};
      const verified = evidence !== null && doubt === null;
      const replaced = live
        .filter((entry) => draft.replaces?.includes(idOf(entry)))
        .map(({ number }) => number);
      const { kind, text, reason } = draft;
      const entry = await addEntry(
        tx,
        { ...authorship(context), kind, text, reason, evidence, verified },
        replaced,
      );
      if (verified && (await isNewEvidence(tx, entry, evidence))) await markProgress(tx, job.id);
      lines.push(`${idOf(entry)} ${kind}, ${verificationLabel(entry)}${doubt ? `: ${doubt}` : ''}`);
      const unclear = unclearIn(draft);
      if (unclear === null) continue;
      lines.push(`The next stint could not use ${idOf(entry)}: ${unclear}. Replace it with one that does.`);
      refusals++;
    }
    if (next !== undefined) await updateTask(tx, task, { next });
    if (next !== undefined && isVague(next)) {
      lines.push(
        'The next stint could not act on that next step. Name the file, command or part of the brief.',
      );
      refusals++;
    }
    const text = [...lines, ...faults].join('\n') || 'Noted.';
    return refusals > 0 ? refused('note', 'refused', text) : succeeded('note', text);
  };
}

/** The evidence that an entry cites, and why it could not be confirmed, if so. */
async function evidenceOf(
  { workspace }: ToolContext,
  { file, quote, check }: Draft,
  results: Results,
): Promise<{ evidence: Evidence | null; doubt: string | null }> {
  if (check !== undefined) {
    const result = results.find(({ name }) => name === check);
    const names = results.map(({ name }) => JSON.stringify(name)).join(', ') || 'none';
    if (result === undefined)
      return { evidence: null, doubt: `no check has that name (there are: ${names})` };
    return { evidence: { check }, doubt: result.passed ? null : 'that check fails' };
  }
  if (file === undefined || quote === undefined) return { evidence: null, doubt: null };
  const hash = await hashFile(workspace, file);
  const holds =
    hash !== null && (await readText(workspace, file).catch(() => null))?.includes(quote) === true;
  return {
    evidence: { file, quote, hash: holds ? hash : null },
    doubt: holds ? null : `${file} does not hold that quote`,
  };
}

/** After a few wrong answers the test is over, since each has shown the agent the reasons. */
async function recall({ task, stint }: ToolContext, answer: InputOf<'recall'>): Promise<ToolEffect> {
  if (stint.test === null) return async () => succeeded('recall', 'There is no test to pass.');
  const { passed, text } = grade(stint.test, answer);
  const wrongAnswers = stint.wrongAnswers + Number(!passed);
  return async (tx) => {
    await updateStint(tx, stint, {
      wrongAnswers,
      ...((passed || wrongAnswers >= MOST_WRONG_ANSWERS) && { test: null }),
    });
    if (!isVague(answer.next)) await updateTask(tx, task, { next: clip(oneLine(answer.next), 600) });
    return passed ? succeeded('recall', text) : refused('recall', 'wrong', text);
  };
}

async function output(
  context: ToolContext,
  { handle, from, to, pattern }: InputOf<'output'>,
): Promise<ToolEffect> {
  const text = await textOfHandle(context, context.task, handle);
  if (text === undefined) return async () => refused('output', 'not-found', 'Nothing has that handle.');
  return async () => (pattern === undefined ? readOutput(text, { from, to }) : searchOutput(text, pattern));
}

async function ask(context: ToolContext, { question, assumption }: InputOf<'ask'>): Promise<ToolEffect> {
  if (assumption === undefined && context.agent.plan.questions === 'assume')
    return async () => refused('ask', 'bad-input', 'This job does not wait for answers. Give an assumption.');
  return async (tx) => {
    const open = { kind: 'open', question: true, text: question, reason: assumption } as const;
    const id = idOf(await addEntry(tx, { ...authorship(context), ...open }));
    if (assumption !== undefined) return succeeded('ask', `Asked as ${id}. Go on under your assumption.`);
    await pauseForPerson(tx, context.job.id, QUESTION);
    return succeeded('ask', `Asked as ${id}. An answer, if one is given, will be among the rules.`);
  };
}

async function wait({ job, agent }: ToolContext, { seconds }: InputOf<'wait'>): Promise<ToolEffect> {
  const left = Math.max(0, Math.floor(60 * agentLimitsOf(job.options).minutes - agent.milliseconds / 1000));
  if (seconds > left) return async () => refused('wait', 'too-long', `The job has only ${left} s left.`);
  return async (tx) => {
    await sleepAgent(tx, job.id, seconds);
    await markProgress(tx, job.id);
    return succeeded('wait', `Waited ${seconds} s.`);
  };
}

/** Runs the checks again, and finishes the task only if they pass and no entry is open. */
async function finish(context: ToolContext, { summary }: InputOf<'finish'>): Promise<ToolEffect> {
  const { job, agent, task, room } = context;
  const results = await resultsOf(context, task, {
    reuse: false,
    room: Math.min(6000, room / 2),
    ofEarlierItems: task.item > 1 && task.item >= task.items,
  });
  if (results === null) return null;
  const failing = results.filter(({ passed }) => !passed);
  if (failing.length === 0 && !(await isUntouched(context, 'final'))) return null;

  const ignored = await uncommittableFiles(context);
  const isDone = failing.length + ignored.length + (await openEntries(context.db, context)).length === 0;
  const saveCommit = isDone ? await commitTask(context, summary, results) : undefined;
  if (saveCommit === null) return null;

  return async (tx) => {
    await saveCommit?.(tx);
    // A person may have added one meanwhile.
    const open = await openEntries(tx, context);
    if (isDone && open.length === 0) {
      await updateTask(tx, task, { doneTurn: agent.turns, summary });
      await updateAgent(tx, job.id, { idleStints: 0, refusals: 0, countFrom: agent.turns });
      await endStint(tx, job.id);
      if (isLastTask(agent.plan, task))
        await interruptJob(tx, job.id, { runState: 'complete', reason: null }, isActive);
      return succeeded('finish', 'Finished.');
    }
    await updateAgent(tx, job.id, { refusals: agent.refusals + 1 });
    if (agent.refusals + 1 >= MOST_REFUSALS) await fail(tx, job.id, checksFailed(MOST_REFUSALS));
    const left =
      open.length === 0 ? [] : ['Still open in the note; do each, then replace it:', ...open.map(entryLine)];
    if (ignored.length > 0)
      left.push(
        `Git ignores these, so the branch would lack them. Delete them, or correct .gitignore: ${clip(ignored.join(', '), 1000)}`,
      );
    return refused('finish', 'not-done', [checksText(failing), ...left].join('\n').trim());
  };
}

async function openEntries(db: Db, { agent, task }: ToolContext): Promise<EntryRow[]> {
  return (await noteOf(db, task)).filter((entry) => {
    // Open entries that belong to no item were added by a person. They block only the last item.
    const isOwn = task.item === 0 || entry.task === task.number || isLastTask(agent.plan, task);
    return entry.kind === 'open' && isOwn && !(entry.question && entry.reason !== null);
  });
}
