import { randomBytes } from 'node:crypto';
import { budgetOf, readingOf } from '../../core/jobs/limits.js';
import { combineOf } from '../../core/templates/brief.js';
import { questionMaker } from '../../core/templates/question.js';
import { compilePrompt } from '../../core/templates/template.js';
import { dropCorrections } from '../../db/batch/corrections.js';
import { countsOf, latestRevision } from '../../db/batch/passes.js';
import { type Changes, comparePasses } from '../../db/batch/records.js';
import { latestCheckpoint } from '../../db/jobs/checkpoints.js';
import { retryIfFailing } from '../../db/jobs/controls.js';
import { insertJob, interruptJob, type Job, lockFolder, lockJob, updateJob } from '../../db/jobs/jobs.js';
import { type Db, tentatively } from '../../db/postgres/connection.js';
import { anyWorkerHasKey } from '../../db/workers/workers.js';
import { type InputReport, readInputs } from '../../inputs/index.js';
import type { PlacedRecord } from '../../schema/batch/record.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Counts } from '../../schema/jobs/status.js';
import { defaultBudget } from '../jobs/budget.js';
import { resumption } from '../jobs/control.js';
import { jobOfFolder } from '../jobs/find.js';
import { canonical, requireOutside, requireWritable } from '../jobs/folders.js';
import type { Session } from '../session.js';
import { untilAborted } from './abort.js';
import { hasKeyFor, noKeyError } from './brief.js';
import { type Estimate, estimate } from './estimate.js';
import { withKnownFields } from './field-names.js';
import { optionsFor, type Plan, planFor, type Request, rememberedOf } from './plan.js';
import { type Carried, type Kept, spread, withCarried, withContext } from './records.js';
import { type StoredRevision, storeRevision } from './revision.js';
import { warningsFor } from './warnings.js';

export interface Order extends Request {
  /** Called before anything is stored or spent. Locks are held meanwhile, so it must not wait for a person. */
  confirm(submission: Submission): Promise<boolean>;
}

/** What a person is asked to agree to. */
export interface Quote {
  jobId: string;
  model: string;
  endpoint: string;
  estimate: Estimate;
  budget: number | null;
  isDefaultBudget: boolean;
  /** Whether the job is making calls already. */
  isRunning: boolean;
  /** Whether it would go on at the price and under the cap that it has. */
  sameTerms: boolean;
}

export interface Submission extends Quote {
  /** `attached`: the folder's job already has this input and brief. */
  outcome: 'created' | 'attached' | 'revised';
  revision: number;
  /** Against the revision before. */
  changes: Changes | null;
  counts: Counts;
  /** The options in force that this order did not give. */
  remembered: Options & { job?: string };
  report: InputReport;
  warnings: string[];
  /** The id of the last checkpoint report from before this submission. */
  lastReport: number;
}

/**
 * Snapshots the input into the ledger and sets its job going. It is all one transaction, so an input that is
 * malformed, half read or not confirmed leaves nothing behind. Null if nothing was started.
 */
export async function submit(session: Session, given: Order): Promise<Submission | null> {
  const { ledger, settings } = session;
  const order = { ...given, out: canonical(given.out) };
  requireWritable(order.out);
  if (Array.isArray(order.inputs) && order.bounds === undefined) requireOutside(order.inputs, order.out);
  // Outside the transaction, since following a moved folder locks the job.
  await jobOfFolder(ledger.db, settings.host, order.out);

  const submission = await ledger.transaction(async (tx) => {
    await lockFolder(tx, settings.host, order.out);
    return tentatively(
      tx,
      () => store(session, tx, order),
      (stored) => stored !== null,
    );
  });
  if (submission !== null) await session.wake(submission.jobId);
  return submission;
}

async function store(session: Session, tx: Db, order: Order): Promise<Submission | null> {
  const plan = await planFor(session, tx, order);
  const { options, brief, jobFile, needsKey } = plan;
  const [existing, previous] = order.sample === undefined ? [plan.owner, plan.last] : [];
  const kind = order.sample === undefined ? 'batch' : 'sample';
  const place = {
    id: order.id ?? randomBytes(6).toString('hex'),
    out: order.out,
    host: session.settings.host,
  };
  const job =
    existing ?? (await insertJob(tx, { ...place, kind, options, jobFile, needsKey, runState: 'running' }));

  const dropped = order.dropCorrections === true && (await dropCorrections(tx, job.id));
  const { records, report, carried } = readOrder(tx, order, plan);
  const destination = {
    tx,
    jobId: job.id,
    brief,
    options,
    previous,
    mustRevise:
      dropped ||
      (options.fresh === true && !job.options.fresh) ||
      (previous !== undefined && combineOf(previous.records.brief) !== combineOf(brief)),
  };
  const taken: StoredRevision = await tentatively(
    tx,
    () => storeRevision(records, destination),
    ({ isNew }) => isNew,
  );

  const revision = await latestRevision(tx, job.id);
  const cost = await estimate(tx, revision, kind === 'sample' ? { ...options, mode: 'realtime' } : options);
  // The same command again does not raise the cap, or a loop that repeats it would have none.
  const cap = {
    defaultBudget:
      (taken.isNew ? undefined : job.options.defaultBudget) ??
      (await defaultBudget(tx, job.id, { ...options, model: brief.model }, cost)),
  };
  const submission: Submission = {
    jobId: job.id,
    outcome: existing === undefined ? 'created' : taken.isNew ? 'revised' : 'attached',
    revision: revision.number,
    changes:
      taken.isNew && previous ? await comparePasses(tx, previous.records.id, revision.records.id) : null,
    counts: countsOf(revision.records),
    model: brief.model,
    estimate: cost,
    budget: budgetOf({ ...options, ...cap }) ?? null,
    isDefaultBudget: options.budget === undefined,
    endpoint: brief.endpoint,
    remembered: rememberedOf(order, plan),
    isRunning:
      existing !== undefined && !job.halted && (job.runState === 'running' || job.runState === 'waiting'),
    sameTerms: !taken.isNew && options.mode === job.options.mode && options.budget === job.options.budget,
    report,
    warnings: await warningsFor(tx, revision, { options, access: session.access, taken, carried }),
    lastReport: (await latestCheckpoint(tx, job.id))?.id ?? 0,
  };
  if (!order.estimate) await requireKey(session, tx, plan, submission.estimate);
  if (!(await order.confirm(submission)) || order.estimate) return null;

  if (existing === undefined) await updateJob(tx, job.id, { options: { ...options, ...cap } });
  else {
    // Reading takes time, in which `stint set` may have changed a limit.
    const current = await lockJob(tx, job.id);
    if (order.unattended && isStopped(current)) return null;
    const change = {
      options: { ...optionsFor(session, order, current, jobFile), ...cap },
      jobFile,
      needsKey,
    };
    await retryIfFailing(tx, current);
    await interruptJob(tx, job.id, { ...(await resumption(session, tx, current)), ...change });
  }
  return submission;
}

function isStopped({ halted, runState }: Job): boolean {
  return halted || runState === 'paused' || runState === 'cancelled';
}

function readOrder(
  tx: Db,
  order: Order,
  { options, brief, last }: Plan,
): { records: AsyncIterable<PlacedRecord & Kept>; report: InputReport; carried: Carried } {
  const textOptional = !compilePrompt(brief.prompt).readsText;
  const { records, report } = (order.spool?.read ?? readInputs)(order.inputs, {
    ...readingOf(options),
    textOptional,
    exclude: [order.out, ...(order.bounds?.exclude ?? [])],
    root: order.bounds?.root,
    stdin: order.stdin,
  });
  const read = withKnownFields(order.signal ? untilAborted(records, order.signal) : records, options);
  const carried = { conversations: 0 };
  const all = withContext(
    last === undefined || order.prune || order.sample !== undefined
      ? read
      : withCarried(read, tx, last, carried),
    options.context ?? 0,
  );
  if (order.sample === undefined) return { records: all, report, carried };
  const makeQuestion = questionMaker(brief);
  return { records: spread(all, order.sample, (record) => !makeQuestion(record).empty), report, carried };
}

/** A caller can lean on the key that a worker holds, and a job that is at its endpoint may need none any more. */
async function requireKey({ access }: Session, tx: Db, plan: Plan, { calls }: Estimate): Promise<void> {
  const { brief } = plan;
  if (!plan.needsKey || hasKeyFor(access, brief.endpoint)) return;
  if (plan.isSameEndpoint && calls === 0) return;
  if (!(await anyWorkerHasKey(tx, brief.endpoint))) throw noKeyError(brief);
}
