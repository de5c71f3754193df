import { keyMaker } from '../../core/templates/brief.js';
import { withExcerpt } from '../../core/templates/retrieve.js';
import { compilePrompt, questionOf, questionTokens } from '../../core/templates/template.js';
import { findAnswers, type Reader } from '../../db/batch/answers.js';
import type { StoredRecord } from '../../db/batch/records.js';
import { readBlocks } from '../../db/calls/calls.js';
import type { Finish, Provenance, StintLease } from '../../db/calls/commit.js';
import type { Db } from '../../db/postgres/query.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Question } from '../../schema/batch/question.js';
import type { Fault } from '../../schema/batch/shipment.js';
import type { Json } from '../../schema/json.js';
import type { Entry } from '../calls/committer.js';
import type { CallContext } from '../calls/context.js';
import type { WorkerChecker } from '../custom/answers.js';

export interface StintContext extends CallContext {
  db: Db;
  lease: StintLease;
  brief: Brief;
}

export type CheckedContext = StintContext & { checker: WorkerChecker };

/** A record that needs an answer. */
export interface Task {
  index: number;
  key: Buffer;
  question: Question;
  tokens: number;
  source: string;
  /** Set for a straggler from a shipment: what was wrong with its answer, or null if it had none of its own. */
  earlier?: Fault | null;
}

/** Tells the records that need a call from those whose answer has reached the ledger since submission. */
export async function splitAnswered(
  db: Db,
  reader: Reader,
  records: StoredRecord[],
): Promise<{ wanted: StoredRecord[]; finishes: Finish[] }> {
  const known = await findAnswers(
    db,
    reader,
    records.map((record) => record.key),
  );
  const wanted: StoredRecord[] = [];
  const finishes: Finish[] = [];
  for (const record of records) {
    const answer = known.get(record.key.toString('hex'));
    if (answer === undefined) wanted.push(record);
    else finishes.push({ index: record.index, answeredBy: answer.answeredBy, combined: answer.combined });
  }
  return { wanted, finishes };
}

export function* tasksFor(
  brief: Brief,
  records: StoredRecord[],
  stragglers?: Map<number, Fault | null>,
): Generator<Task> {
  const prompt = compilePrompt(brief.prompt);
  const keyOf = keyMaker(brief);
  for (const record of records) {
    const { index, key } = record;
    const question = withExcerpt(questionOf(prompt, record), record.retrieved);
    // A job stored by 0.1.0 may have the text in the request that its key names, and must go on making that one.
    const text = { name: 'text', value: record.text };
    if (question.data.length === 0 && keyOf({ ...question, data: [text] }).equals(key))
      question.data.push(text);
    yield {
      index,
      key,
      source: record.source,
      question,
      tokens: questionTokens(question),
      earlier: stragglers?.get(index),
    };
  }
}

export function success(
  jobId: string,
  { index, key }: Task,
  output: Json,
  from: Provenance,
): Required<Pick<Entry, 'answers' | 'finishes'>> {
  return {
    answers: [{ key, output, ...from }],
    finishes: [{ index, answeredBy: jobId, combined: from.combined }],
  };
}

/** Attachments are large, so each is read only when its call is next. */
export async function withAttachment(db: Db, jobId: string, task: Task): Promise<Task> {
  const { attached } = task.question;
  if (attached === undefined) return task;
  const blocks = await readBlocks(
    db,
    jobId,
    attached.parts.map(({ block }) => block),
  );
  const parts = attached.parts.map((part) => ({ ...part, data: blocks.get(part.block) }));
  return { ...task, question: { ...task.question, attached: { ...attached, parts } } };
}

export function failure({ index, source, question }: Task, why: string): Entry {
  const error = question.attached ? `${source}, sent as an attachment: ${why}` : why;
  return { finishes: [{ index, error }] };
}
