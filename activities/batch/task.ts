import { findAnswers, type Reader } from '../../db/answers.js';
import type { Finish, StintLease } from '../../db/commit.js';
import type { Db } from '../../db/connection.js';
import type { StoredRecord } from '../../db/records.js';
import type { Brief } from '../../schema/brief.js';
import type { Limits } from '../../schema/options.js';
import { compilePrompt, type Question, questionTokens, variablesOf } from '../../schema/prompt.js';
import type { Json } from '../../schema/record.js';
import type { Fault } from '../../schema/shipment.js';
import type { WorkerChecker } from '../custom/answers.js';
import type { CustomCode } from '../custom/code.js';
import type { Caller } from './caller.js';
import type { Committer, Entry } from './committer.js';

/** What a stint works with. */
export interface Bench {
  db: Db;
  lease: StintLease;
  brief: Brief;
  limits(): Limits;
  caller: Caller;
  committer: Committer;
  stop(): void;
  custom: CustomCode | undefined;
}

export type CheckedBench = Bench & { checker: WorkerChecker };

/** A record that needs an answer. */
export interface Task {
  index: number;
  key: Buffer;
  question: Question;
  tokens: number;
  /** Set for a straggler from a shipment: what was wrong with its answer, or null if it had none of its own. */
  earlier?: Fault | null;
}

/** Tells the records that need a call from those whose answer has reached the ledger since submission. */
export async function sortOut(
  db: Db,
  reader: Reader,
  brief: Brief,
  records: StoredRecord[],
): Promise<{ tasks: Task[]; finishes: Finish[] }> {
  const known = await findAnswers(
    db,
    reader,
    records.map((record) => record.key),
  );
  const prompt = compilePrompt(brief.prompt);
  const tasks: Task[] = [];
  const finishes: Finish[] = [];
  for (const record of records) {
    const { index, key } = record;
    const answeredBy = known.get(key.toString('hex'))?.answeredBy;
    if (answeredBy === undefined) {
      const question = prompt.apply(variablesOf(record), record.context);
      tasks.push({ index, key, question, tokens: questionTokens(question) });
    } else {
      finishes.push({ index, answeredBy });
    }
  }
  return { tasks, finishes };
}

export function success(
  jobId: string,
  { index, key }: Task,
  output: Json,
): Required<Pick<Entry, 'answers' | 'finishes'>> {
  return { answers: [{ key, output }], finishes: [{ index, answeredBy: jobId }] };
}

export function failure({ index }: Task, error: string): Entry {
  return { finishes: [{ index, error }] };
}
