import type { StintLease } from '../../db/commit.js';
import type { Db } from '../../db/connection.js';
import type { Brief } from '../../schema/brief.js';
import type { Checker } from '../../schema/checks.js';
import type { Limits } from '../../schema/options.js';
import type { Question } from '../../schema/prompt.js';
import type { Json } from '../../schema/record.js';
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
}

export type CheckedBench = Bench & { checker: Checker };

/** A record that needs an answer. */
export interface Task {
  index: number;
  key: Buffer;
  question: Question;
  tokens: number;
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
