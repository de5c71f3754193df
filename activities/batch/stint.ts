import { setMaxListeners } from 'node:events';
import { findAnswers } from '../../db/answers.js';
import type { StintLease } from '../../db/commit.js';
import { inEpoch, pauseJob } from '../../db/jobs.js';
import { releaseLease, takeStintLease } from '../../db/leases.js';
import { getPass } from '../../db/passes.js';
import { readPending, type StoredRecord } from '../../db/records.js';
import type { Brief } from '../../schema/brief.js';
import { compilePrompt, variablesOf } from '../../schema/prompt.js';
import type { StintOrder, StintOutcome } from '../../schema/steps.js';
import type { Services } from '../services.js';
import { probeWindow, recordWindow } from '../window/batch.js';
import { Caller } from './caller.js';
import { Committer, type Entry } from './committer.js';
import { judge } from './judge.js';
import type { Share } from './share.js';

/** Answers a range of records, knowing nothing but what it reads from the ledger. */
export async function stint(services: Services, order: StintOrder): Promise<StintOutcome> {
  const { ledger, worker, shares, endpoints, draining } = services;
  const { jobId, epoch, passId, first, last } = order;
  const taken = await takeStintLease(ledger, { jobId, epoch, worker }, passId, { first, last });
  if (taken === null) return 'stopped';

  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const member = { leaseId: taken.id, epoch, stop: () => stopper.abort() };
  const share = shares.join(taken.job, member);
  stopper.signal.addEventListener('abort', () => share.slots.dismiss(stopper.signal));
  draining.addEventListener('abort', member.stop);
  try {
    const { brief } = await getPass(ledger.db, passId);
    if (taken.job.needsKey && !endpoints.withKeys().includes(brief.endpoint)) return 'declined';
    if (draining.aborted) return 'stopped';
    await answerRange(services, { ...order, id: taken.id }, { brief, share, stopper });
    return stopper.signal.aborted ? 'stopped' : 'done';
  } finally {
    draining.removeEventListener('abort', member.stop);
    shares.leave(jobId, member);
    await releaseLease(ledger.db, taken.id);
  }
}

async function answerRange(
  { ledger: { db }, endpoints }: Services,
  lease: StintLease & { epoch: number },
  { brief, share, stopper }: { brief: Brief; share: Share; stopper: AbortController },
): Promise<void> {
  const stop = (): void => stopper.abort();
  const committer = new Committer(db, lease, stop);
  const caller = new Caller({
    share,
    committer,
    model: () => endpoints.model(brief.endpoint),
    probe: probeWindow(brief),
    stop: stopper.signal,
    async pause(reason) {
      stop();
      await pauseJob(db, lease.jobId, reason, inEpoch(lease.epoch));
    },
  });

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
    const window = recordWindow(brief, prompt.apply(variablesOf(record)), share.limits.maxTokens);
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
