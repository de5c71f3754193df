/** Carries out the plan for a control, and remembers the controls that came through Temporal. */
import { and, eq } from 'drizzle-orm';
import { isGone } from '../../core/environment/paths.js';
import type { ControlFacts, ControlOrder } from '../../core/jobs/controls.js';
import { NOTHING_TO_RETRY, planControl } from '../../core/jobs/controls.js';
import { KINDS } from '../../core/jobs/kinds.js';
import { withLimits } from '../../providers/terms.js';
import type { HeldCall } from '../../schema/agent/status.js';
import { getAgent, updateAgent } from '../agent/agents.js';
import { resumeFleetOf } from '../agent/fleet.js';
import { heldCall } from '../agent/status.js';
import { decideToolCall } from '../agent/tool-calls.js';
import { latestGeneration } from '../batch/generations.js';
import { isComplete, isDone, latestRevision } from '../batch/passes.js';
import { queueRetry } from '../batch/retries.js';
import type { Db } from '../postgres/query.js';
import { controls } from '../tables/controls.js';
import { interruptJob, type Job, jobAt, updateJob } from './jobs.js';

export interface ControlOutcome {
  /** Whether the job's workflow must be woken. */
  isChanged: boolean;
  needless: string | null;
  retried: number;
  held: HeldCall | null;
}

/** The caller has locked the job. `host` is the caller's, which can see only its own folders. */
export async function applyControl(
  tx: Db,
  job: Job,
  order: ControlOrder,
  host: string,
): Promise<ControlOutcome> {
  const facts = await factsOf(tx, job, host);
  const { change, retries, rewrite, decision, needless = null } = planControl(facts, order);
  const options = 'limits' in order ? withLimits(job, order.limits ?? {}) : undefined;
  const retried = retries ? await queueRetry(tx, await latestRevision(tx, job.id)) : 0;
  const outcome = { isChanged: change !== undefined, needless, retried, held: facts.agent?.held ?? null };
  if (order.name === 'retry' && retried === 0)
    return { ...outcome, isChanged: false, needless: NOTHING_TO_RETRY };
  if (options !== undefined) await updateJob(tx, job.id, { options });
  if (rewrite !== undefined) await updateAgent(tx, job.id, { rewrite, undone: null });
  if (decision !== undefined) await decideToolCall(tx, job.id, decision);
  if (change !== undefined) await interruptJob(tx, job.id, change);
  if (change !== undefined) await resumeFleetOf(tx, job);
  return outcome;
}

async function factsOf(tx: Db, job: Job, host: string): Promise<ControlFacts> {
  const { unit, folder } = KINDS[job.kind];
  if (unit !== 'turn') {
    const hasEnded = job.runState === 'cancelled' || (await latestGeneration(tx, job.id))?.sealed === true;
    const isFolderLost = folder !== null && hasEnded && job.host === host && isGone(job.out);
    const revision = await latestRevision(tx, job.id);
    const areDone = revision.plan === null ? isDone(revision.records) : isComplete(revision);
    return { job, agent: null, records: { areDone, isFolderLost } };
  }
  const { turns, snapshot, rewrite } = await getAgent(tx, job.id);
  const newest = (await jobAt(tx, job.host, job.out, job.branch))?.id ?? job.id;
  const newerJob = newest === job.id ? null : newest;
  const held = await heldCall(tx, job.id);
  return {
    job,
    records: null,
    agent: { turns, hasBegun: snapshot !== '', isRewriting: rewrite !== null, newerJob, held },
  };
}

type ControlRow = typeof controls.$inferSelect;

export async function findControl(db: Db, jobId: string, id: string): Promise<ControlRow | undefined> {
  const same = and(eq(controls.jobId, jobId), eq(controls.id, id));
  return (await db.select().from(controls).where(same))[0];
}

export async function insertControl(tx: Db, control: typeof controls.$inferInsert): Promise<void> {
  await tx.insert(controls).values(control);
}
