/** Carries out a control from the Temporal UI, where a refusal is all that an operator sees of its outcome. */
import { z } from 'zod';
import { StintError } from '../../core/errors.js';
import { askForRewrite, DECIDED, decideCall, resumeIfPausedFor } from '../../db/agent/controls.js';
import { heldCall } from '../../db/agent/status.js';
import { findControl, insertControl, repairJob, resumeJob, retryJob } from '../../db/jobs/controls.js';
import { type Change, cancelJob, type Job, lockJob, pauseJob } from '../../db/jobs/jobs.js';
import { readStatus } from '../../db/jobs/status.js';
import type { Db, Ledger } from '../../db/postgres/connection.js';
import { agentLimitsSchema } from '../../schema/agent/limits.js';
import { limitsSchema } from '../../schema/jobs/options.js';
import type { Control, ControlName } from '../../schema/temporal/dashboard.js';

const BATCH_LIMITS = limitsSchema.pick({ budget: true });
const AGENT_LIMITS = BATCH_LIMITS.extend(agentLimitsSchema.pick({ turns: true, minutes: true }).shape);

/** Returns why it is refused, having changed nothing, or null. */
type Action = (tx: Db, job: Job, data: unknown) => Promise<string | null>;

const ACTIONS: Record<ControlName, Action> = {
  async pause(tx, job) {
    return (await pauseJob(tx, job.id, null))
      ? null
      : `The job is ${job.runState}, so there is nothing to pause.`;
  },
  async cancel(tx, job) {
    await cancelJob(tx, job.id);
    return null;
  },
  resume: withLimits(async (tx, job, change) => {
    if (!job.halted && job.runState === 'complete')
      return 'The job is complete, so there is nothing to resume.';
    if (!job.halted && job.runState === 'paused' && DECIDED.includes(job.reason?.code ?? ''))
      return 'A call is waiting for a decision. Send approve or deny.';
    await resumeJob(tx, job, change);
    return null;
  }),
  retry: withLimits(async (tx, job, change) => {
    if (job.kind === 'sample') return 'Run the sample again: only what failed is sent.';
    return (await retryJob(tx, job, change)) > 0
      ? null
      : 'No record has failed, so there is nothing to retry.';
  }),
  repair: afterHalt((tx, job) =>
    job.kind === 'agent' ? askForRewrite(tx, job, { kind: 'restore' }) : repairJob(tx, job),
  ),
  accept: afterHalt((tx, job) => askForRewrite(tx, job, { kind: 'accept' })),
  approve: decision(true),
  deny: decision(false),
};

/** `anyone`: it came through a Temporal that asks for no credentials, so perhaps from an agent's own command. */
export type Sender = 'owner' | 'anyone';

/** Temporal's own buttons stop a job for anyone, so these give nothing more away. */
const OPEN_TO_ANYONE: ControlName[] = ['pause', 'cancel'];

const refuseStranger: Action = async () =>
  "Only the job's owner may send this. Run `stint dashboard`, and send it from the link that it prints.";

export function control(ledger: Ledger, order: Control, sender: Sender): Promise<string | null> {
  const { jobId, id, name, data } = order;
  const action = sender === 'owner' || OPEN_TO_ANYONE.includes(name) ? ACTIONS[name] : refuseStranger;
  return ledger.transaction(async (tx) => {
    const job = await lockJob(tx, jobId);
    const earlier = await findControl(tx, jobId, id);
    if (earlier !== undefined)
      return earlier.name === name ? earlier.refusal : 'That update id has been used. Give another.';
    const refusal = await action(tx, job, data).catch((error: unknown) => {
      if (error instanceof StintError) return `${error.message} ${error.remedy}`;
      throw error;
    });
    await insertControl(tx, { jobId, id, name, refusal });
    return refusal;
  });
}

function withLimits(go: (tx: Db, job: Job, change: Change) => Promise<string | null>): Action {
  return async (tx, job, data) => {
    const schema = job.kind === 'agent' ? AGENT_LIMITS : BATCH_LIMITS;
    const { data: limits, error } = schema.safeParse(data ?? {});
    if (error !== undefined) {
      const names = Object.keys(schema.shape).join(', ');
      return `Leave the data empty, or give new limits (${names}) as in {"budget": 20}. ${z.prettifyError(error)}`;
    }
    if (typeof limits.budget === 'number' && (await readStatus(tx, job.id)).spend.dollars === null)
      return "The price of the job's model is unknown, so a budget cannot be kept.";
    return go(tx, job, { options: { ...job.options, ...limits } });
  };
}

function afterHalt(recoverStep: (tx: Db, job: Job) => Promise<void>): Action {
  return async (tx, job) => {
    if (!job.halted) return 'The job is not halted, so there is no discrepancy to settle.';
    await recoverStep(tx, job);
    return null;
  };
}

/** The call must be named, since the page that the operator has read may be older than the call that is held. */
function decision(approved: boolean): Action {
  return async (tx, job, data) => {
    const held = await heldCall(tx, job.id);
    if (held === null) return 'No call is waiting for a decision.';
    if (data !== held.id)
      return `The call that is waiting is ${held.id}, to ${held.tool}. To decide on it, give "${held.id}" as the data, with the quotes.`;
    await decideCall(tx, job.id, { approved });
    await resumeIfPausedFor(tx, job, DECIDED);
    return null;
  };
}
