/** Carries out a control from the Temporal UI, where a refusal is all that an operator sees of its outcome. */
import { z } from 'zod';
import { StintError } from '../../core/errors.js';
import type { ControlOrder } from '../../core/jobs/controls.js';
import { isLimitOf } from '../../core/jobs/kinds.js';
import { applyControl, findControl, insertControl } from '../../db/jobs/controls.js';
import type { Job } from '../../db/jobs/jobs.js';
import { lockJob } from '../../db/jobs/jobs.js';
import type { Db, Ledger } from '../../db/postgres/query.js';
import { optionsSchema } from '../../schema/jobs/options.js';
import type { Control, ControlName } from '../../schema/temporal/dashboard.js';

/** The limits that can be raised from the UI. */
const RAISABLE = optionsSchema.pick({ budget: true, turns: true, minutes: true });

/** `anyone`: it came through a Temporal that asks for no credentials, so perhaps from an agent's own command. */
export interface Sender {
  role: 'owner' | 'anyone';
  host: string;
}

/** Anyone who can reach Temporal can already stop a workflow, so allowing these adds no risk. */
const OPEN_TO_ANYONE: ControlName[] = ['pause', 'cancel'];

/** Returns why it was refused, or null. */
export function control(ledger: Ledger, given: Control, { role, host }: Sender): Promise<string | null> {
  const { jobId, id, name } = given;
  async function carryOut(tx: Db, job: Job): Promise<string | null> {
    if (role !== 'owner' && !OPEN_TO_ANYONE.includes(name))
      return "Only the job's owner may send this. Run `stint dashboard`, and send it from the link that it prints.";
    const order = orderOf(job, given);
    return typeof order === 'string' ? order : (await applyControl(tx, job, order, host)).needless;
  }
  return ledger.transaction(async (tx) => {
    const job = await lockJob(tx, jobId);
    const earlier = await findControl(tx, jobId, id);
    if (earlier !== undefined)
      return earlier.name === name ? earlier.refusal : 'That update id has been used. Give another.';
    const refusal = await carryOut(tx, job).catch((error: unknown) => {
      if (error instanceof StintError) return `${error.message} ${error.remedy}`;
      throw error;
    });
    await insertControl(tx, { jobId, id, name, refusal });
    return refusal;
  });
}

/** Reads what the operator typed. A string is a refusal. */
function orderOf(job: Job, { name, data }: Control): ControlOrder | string {
  switch (name) {
    case 'resume':
    case 'retry': {
      const { data: limits, error } = RAISABLE.safeParse(data ?? {});
      if (error === undefined) return { name, limits };
      const names = Object.keys(RAISABLE.shape).filter((limit) => isLimitOf(job.kind, limit));
      return `Leave the data empty, or give new limits (${names.join(', ')}) as in {"budget": 20}. ${z.prettifyError(error)}`;
    }
    // `stint repair` runs a checkpoint first. The UI does not, so only a halted job can be repaired from it.
    case 'repair':
    case 'accept':
      return job.halted ? { name } : 'The job is not halted, so there is nothing to repair or accept.';
    // The page that the operator has read may be older than the call that is held.
    case 'approve':
    case 'deny':
      return typeof data === 'string'
        ? { name, call: data }
        : 'Give the id of the call as the data, with its quotes, as in "t4.1".';
    case 'revert':
      return 'Use `stint revert`.';
    default:
      return { name };
  }
}
