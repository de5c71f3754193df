import { findAnswers } from '../../db/answers.js';
import type { StintLease } from '../../db/commit.js';
import type { Db } from '../../db/connection.js';
import { readPending, type StoredRecord } from '../../db/records.js';
import type { Brief } from '../../schema/brief.js';
import type { Limits } from '../../schema/options.js';
import { compilePrompt, variablesOf } from '../../schema/prompt.js';
import { recordWindow } from '../window/batch.js';
import type { Caller } from './caller.js';
import type { Committer, Entry } from './committer.js';
import { judge } from './judge.js';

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

export async function answerRange({
  db,
  lease,
  brief,
  limits,
  caller,
  committer,
  stop,
}: Bench): Promise<void> {
  const prompt = compilePrompt(brief.prompt);
  const records = await readPending(db, lease.jobId, lease.passId, lease);
  const known = await findAnswers(
    db,
    lease.jobId,
    records.map((record) => record.key),
  );

  async function answer(record: StoredRecord): Promise<unknown> {
    const { index, key } = record;
    const found = known.get(key.toString('hex'));
    if (found !== undefined) return committer.save({ finishes: [{ index, answeredBy: found.answeredBy }] });

    committer.alreadyStored({ text: record.text, hash: record.textHash });
    const window = recordWindow(brief, prompt.apply(variablesOf(record)), limits().maxTokens);
    return caller.ask(window, [index], (outcome): Entry => {
      const judged = judge(outcome);
      if ('error' in judged) return { finishes: [{ index, error: judged.error }] };
      return { answers: [{ key, output: judged.output }], finishes: [{ index, answeredBy: lease.jobId }] };
    });
  }

  // After a fault the calls in flight still land, before the lease is released.
  const faults: unknown[] = [];
  const onFault = (error: unknown): void => {
    faults.push(error);
    stop();
  };
  await Promise.all(records.map((record) => answer(record).catch(onFault)));
  if (faults.length > 0) throw faults[0];
}
