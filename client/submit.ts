import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { latestCheckpoint } from '../db/checkpoints.js';
import { type Db, tentatively } from '../db/connection.js';
import { dropCorrections } from '../db/corrections.js';
import { insertJob, interruptJob, type Job, lockFolder, lockJob } from '../db/jobs.js';
import { countsOf, latestRevision, type Revision } from '../db/passes.js';
import { type Changes, comparePasses } from '../db/records.js';
import { anyWorkerHasKey } from '../db/workers.js';
import { type Feed, type InputReport, readInputs } from '../inputs/index.js';
import type { Brief } from '../schema/brief.js';
import { type Options, readingOf } from '../schema/options.js';
import { compilePrompt } from '../schema/prompt.js';
import { poser } from '../schema/question.js';
import type { PlacedRecord } from '../schema/record.js';
import type { Counts } from '../schema/status.js';
import { untilAborted } from './abort.js';
import { briefOf, hasKeyFor, needsKey, noKeyError } from './brief.js';
import { resumption } from './control.js';
import { type Estimate, estimate } from './estimate.js';
import { jobOfFolder, requireKind } from './find.js';
import { canonical, requireNoOutput, requireOutside, requireWritable } from './folders.js';
import { type JobFile, readJobFile } from './job-file.js';
import { mergeOptions } from './options.js';
import { type Carried, spread, withCarried, withContext } from './records.js';
import type { Session } from './session.js';
import { requirePrices } from './set.js';
import { type Snapshot, snapshot } from './snapshot.js';
import { warningsFor } from './warnings.js';

export interface Order {
  inputs: string[] | Feed;
  /** Read for the input `-`, in place of the process's own. */
  stdin?: NodeJS.ReadableStream;
  /** Gives up reading the input, and leaves nothing behind. */
  signal?: AbortSignal;
  /** The folder that the inputs are kept within, and those in it that are not read. */
  bounds?: { root: string; exclude: string[] };
  out: string;
  /** For a new job, whose folder is to be named after it. */
  id?: string;
  options: Options;
  jobFile: JobFile | null;
  /** Answer only this many records, in a job of their own that publishes nothing. */
  sample?: number;
  /** Only say what would be done. */
  estimate?: boolean;
  /** Let go of conversations whose export has gone. */
  prune?: boolean;
  dropCorrections?: boolean;
  /** Forget the options that the folder remembers. */
  reset?: boolean;
  /** No person asked for this, so it does nothing to a job that is paused, cancelled or halted. */
  unattended?: boolean;
  /** Called before anything is stored or spent. */
  confirm(submission: Submission): Promise<boolean>;
}

/** What a person is asked to agree to. */
export interface Quote {
  jobId: string;
  model: string;
  endpoint: string;
  estimate: Estimate;
  budget: number | null;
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

/** What an order comes to, given what its folder remembers. */
interface Plan {
  /** The job that the folder names, which a sample only borrows from. */
  owner: Job | undefined;
  last: Revision | undefined;
  jobFile: JobFile | null;
  options: Options;
  brief: Brief;
  /** Whether the folder's job already sends to this endpoint, and whether calls there need a key. */
  staysPut: boolean;
  needsKey: boolean;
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
    existing ?? (await insertJob(tx, { ...place, kind, options, jobFile, needsKey, course: 'running' }));

  const dropped = order.dropCorrections === true && (await dropCorrections(tx, job.id));
  const { records, report, carried } = readOrder(tx, order, plan);
  const destination = {
    tx,
    jobId: job.id,
    brief,
    options,
    previous,
    mustRevise: dropped || (options.fresh === true && !job.options.fresh),
  };
  const taken: Snapshot = await tentatively(
    tx,
    () => snapshot(records, destination),
    ({ isNew }) => isNew,
  );

  const revision = await latestRevision(tx, job.id);
  const submission: Submission = {
    jobId: job.id,
    outcome: existing === undefined ? 'created' : taken.isNew ? 'revised' : 'attached',
    revision: revision.number,
    changes:
      taken.isNew && previous ? await comparePasses(tx, previous.records.id, revision.records.id) : null,
    counts: countsOf(revision.records),
    model: brief.model,
    estimate: await estimate(tx, revision, kind === 'sample' ? { ...options, mode: 'realtime' } : options),
    budget: options.budget ?? null,
    endpoint: brief.endpoint,
    remembered: rememberedOf(order, plan),
    isRunning:
      existing !== undefined && !job.halted && (job.course === 'running' || job.course === 'waiting'),
    sameTerms: !taken.isNew && options.mode === job.options.mode && options.budget === job.options.budget,
    report,
    warnings: await warningsFor(tx, revision, { options, access: session.access, taken, carried }),
    lastReport: (await latestCheckpoint(tx, job.id))?.id ?? 0,
  };
  if (!order.estimate) await requireKey(session, tx, plan, submission.estimate);
  if (!(await order.confirm(submission)) || order.estimate) return null;

  if (existing !== undefined) {
    // Reading and confirming take time, in which `stint set` may have changed a limit.
    const current = await lockJob(tx, job.id);
    if (order.unattended && isStopped(current)) return null;
    const change = { options: optionsFor(session, order, current, jobFile), jobFile, needsKey };
    await interruptJob(tx, job.id, { ...(await resumption(session, tx, current)), ...change });
  }
  return submission;
}

function isStopped({ halted, course }: Job): boolean {
  return halted || course === 'paused' || course === 'cancelled';
}

function optionsFor(
  { access }: Session,
  order: Order,
  owner: Job | undefined,
  jobFile: JobFile | null,
): Options {
  // What protects a person outlives a reset.
  const kept = {
    options: { endpoint: owner?.options.endpoint, budget: owner?.options.budget },
    jobFile: null,
  };
  return mergeOptions(order.reset ? kept : owner, { options: order.options, jobFile }, access);
}

async function planFor(session: Session, tx: Db, order: Order): Promise<Plan> {
  const { access, settings } = session;
  const owner = await jobOfFolder(tx, settings.host, order.out);
  if (owner === undefined) requireNoOutput(order.out);
  else requireKind(owner, 'batch');
  const remembered = order.reset ? null : (owner?.jobFile ?? null);
  const jobFile =
    order.jobFile ?? (remembered && existsSync(remembered.path) ? readJobFile(remembered.path) : remembered);
  const options = optionsFor(session, order, owner, jobFile);
  const brief = briefOf(options);
  requirePrices(options);
  const last = owner && (await latestRevision(tx, owner.id));
  const staysPut = last?.records.brief.endpoint === brief.endpoint;
  return {
    owner,
    last,
    jobFile,
    options,
    brief,
    staysPut,
    needsKey:
      needsKey(access, brief.endpoint) ||
      (staysPut ? owner?.needsKey === true : await anyWorkerHasKey(tx, brief.endpoint)),
  };
}

function rememberedOf(order: Order, { options, jobFile }: Plan): Submission['remembered'] {
  const filed: Record<string, unknown> = jobFile?.options ?? {};
  const left = Object.entries(options).filter(
    ([name, value]) =>
      name !== 'endpoint' && !(name in order.options) && !isDeepStrictEqual(value, filed[name]),
  );
  return {
    ...(order.jobFile === null && jobFile !== null && { job: jobFile.path }),
    ...Object.fromEntries(left),
  };
}

function readOrder(
  tx: Db,
  order: Order,
  { options, brief, last }: Plan,
): { records: AsyncIterable<PlacedRecord>; report: InputReport; carried: Carried } {
  const textOptional = !compilePrompt(brief.prompt).readsText;
  const { records, report } = readInputs(order.inputs, {
    ...readingOf(options),
    textOptional,
    exclude: [order.out, ...(order.bounds?.exclude ?? [])],
    root: order.bounds?.root,
    stdin: order.stdin,
  });
  const read = order.signal === undefined ? records : untilAborted(records, order.signal);
  const carried = { conversations: 0 };
  const all = withContext(
    last === undefined || order.prune ? read : withCarried(read, tx, last, carried),
    options.context ?? 0,
  );
  if (order.sample === undefined) return { records: all, report, carried };
  const pose = poser(brief);
  return { records: spread(all, order.sample, (record) => !pose(record).empty), report, carried };
}

/** A caller can lean on the key that a worker holds, and a job that is at its endpoint may need none any more. */
async function requireKey({ access }: Session, tx: Db, plan: Plan, { calls }: Estimate): Promise<void> {
  const { brief } = plan;
  if (!plan.needsKey || hasKeyFor(access, brief.endpoint)) return;
  if (plan.staysPut && calls === 0) return;
  if (!(await anyWorkerHasKey(tx, brief.endpoint))) throw noKeyError(brief);
}
