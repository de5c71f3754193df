import { budgetOf } from '../../core/jobs/limits.js';
import { isGoing } from '../../core/jobs/state.js';
import { readSpend } from '../../db/calls/spending.js';
import { anyWorkerHasKey } from '../../db/hosts/workers.js';
import { applyControl } from '../../db/jobs/controls.js';
import type { Job } from '../../db/jobs/jobs.js';
import { insertJob, lockFolder, lockJob, newJobId, updateJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import { withSavepoint } from '../../db/postgres/query.js';
import { hasKeyFor, noKeyError } from '../../providers/access.js';
import { providerOf } from '../../providers/index.js';
import { modelsOf } from '../../providers/terms.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Target } from '../../schema/calls/endpoint.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Estimate } from '../batch/estimate.js';
import type { Session } from '../session.js';

const LEAST_DEFAULT_DOLLARS = 5;

export interface SubmitOrder<Submission> {
  /** Only say what would be done. */
  estimate?: boolean;
  /** No person asked for this, so it does nothing to a job that is paused, cancelled or halted. */
  unattended?: boolean;
  /** Called before anything is stored or spent. Locks are held meanwhile, so it must not wait for a person. */
  confirm?(submission: Submission): Promise<boolean>;
}

/** What a kind of job has written in the submission's transaction. */
export interface Draft<Submission> {
  submission: Submission;
  job: Job;
  isNew: boolean;
  /** Where the job has calls to make, if they need a key. */
  keyed: Target[];
  /** The job's terms from now on, given its row as it is once the input has been read. Null leaves it as it is. */
  terms(current: Job): Partial<Pick<Job, 'options' | 'jobFile' | 'needsKey'>> | null;
}

/** What a person is asked to agree to. */
export interface Quote extends Target {
  jobId: string;
  model: string;
  estimate: Estimate;
  budget: number | null;
  isDefaultBudget: boolean;
  /** Whether the job is making calls already. */
  isRunning: boolean;
  /** Whether it would go on at the price and under the cap that it has. */
  sameTerms: boolean;
}

/**
 * One transaction makes the job, so an input that is malformed, half read or not confirmed makes none.
 * Submissions for one `place` take turns. Null if nothing was started.
 */
export async function submitJob<Submission>(
  session: Session,
  place: { host: string; out: string },
  order: SubmitOrder<Submission>,
  draft: (tx: Db) => Promise<Draft<Submission>>,
): Promise<Submission | null> {
  async function store(tx: Db): Promise<Draft<Submission> | null> {
    const drafted = await draft(tx);
    const { submission, job, isNew, keyed } = drafted;
    // A caller can rely on the key that a worker holds.
    for (const target of order.estimate ? [] : keyed)
      if (!hasKeyFor(session.env, target) && !(await anyWorkerHasKey(tx, target)))
        throw noKeyError(target, job.kind);
    if ((await order.confirm?.(submission)) === false || order.estimate) return null;
    // Reading takes time, in which a person may have stopped the job or changed a limit.
    const current = await lockJob(tx, job.id);
    if (order.unattended && (current.halted || ['paused', 'cancelled'].includes(current.runState)))
      return null;
    const terms = drafted.terms(current);
    if (terms === null) return drafted;
    await updateJob(tx, job.id, terms);
    if (!isNew)
      await applyControl(tx, current, { name: 'resume', isSubmission: true }, session.settings.host);
    return drafted;
  }
  const stored = await session.inTurn(() =>
    session.ledger.transaction(async (tx) => {
      await lockFolder(tx, place.host, place.out);
      return withSavepoint(
        tx,
        () => store(tx),
        (drafted) => drafted !== null,
      );
    }),
  );
  if (stored !== null) await session.wake(stored.job.id);
  return stored?.submission ?? null;
}

export function createJob(
  { settings }: Session,
  tx: Db,
  {
    id = newJobId(),
    ...job
  }: Pick<Job, 'kind' | 'out' | 'options' | 'needsKey'> & Partial<Pick<Job, 'id' | 'jobFile' | 'branch'>>,
): Promise<Job> {
  return insertJob(tx, { ...job, id, host: settings.host, runState: 'running' });
}

/** Whether a job is to wait for a key. A local server needs none. `before` is the job, if it sends there already. */
export async function needsKey(
  { env }: Session,
  tx: Db,
  target: Target,
  before?: { needsKey: boolean },
): Promise<boolean> {
  if (target.endpoint === BUILTIN_ENDPOINT) return false;
  if (hasKeyFor(env, target) || providerOf(target).isHosted(target.endpoint)) return true;
  return before?.needsKey ?? anyWorkerHasKey(tx, target);
}

/**
 * The quote for a job's next run, and the cap to store with it. The default cap is what the job has spent and
 * twice the estimate. It is kept while the work is the same, or a loop that repeats a command would have none.
 */
export async function quoteFor(
  tx: Db,
  { job, isNew }: Pick<Draft<unknown>, 'job' | 'isNew'>,
  {
    options,
    brief,
    estimate,
    isSameWork,
  }: { options: Options; brief: Brief; estimate: Estimate; isSameWork: boolean },
): Promise<{ quote: Quote; cap: Pick<Options, 'defaultBudget'> }> {
  const { provider, endpoint, model } = brief;

  const spent = (await readSpend(tx, job.id, true)).dollars ?? 0;
  const fresh = modelsOf(options).some(({ price }) => price !== null && price.input + price.output > 0)
    ? Math.ceil(100 * (spent + Math.max(LEAST_DEFAULT_DOLLARS, 2 * (estimate.dollars ?? 0)))) / 100
    : undefined;
  const cap = { defaultBudget: (isSameWork ? job.options.defaultBudget : undefined) ?? fresh };
  const quote = {
    jobId: job.id,
    provider,
    endpoint,
    model,
    estimate,
    budget: budgetOf({ ...options, ...cap }) ?? null,
    isDefaultBudget: options.budget === undefined,
    isRunning: !isNew && isGoing(job),
    sameTerms: isSameWork && options.mode === job.options.mode && options.budget === job.options.budget,
  };
  return { quote, cap };
}
