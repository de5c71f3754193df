import { randomBytes } from 'node:crypto';
import { usageError } from '../../core/errors.js';
import { hashText, sha256 } from '../../core/hash.js';
import { budgetOf, readingOf } from '../../core/jobs/limits.js';
import { placesOf, trialsOf } from '../../core/probe/grid.js';
import { insertPass, insertRevision, recount, sealRevision } from '../../db/batch/passes.js';
import { type Probe, probeWithDigest, readTrials } from '../../db/batch/probes.js';
import { insertRecords, type NewRecord, packRecord } from '../../db/batch/records.js';
import { insertBlocks } from '../../db/calls/blocks.js';
import { retryIfFailing } from '../../db/jobs/controls.js';
import { insertJob, interruptJob, type Job, lockFolder, lockJob, updateJob } from '../../db/jobs/jobs.js';
import { type Db, tentatively } from '../../db/postgres/connection.js';
import { anyWorkerHasKey } from '../../db/workers/workers.js';
import { thinkingFor } from '../../providers/anthropic/models.js';
import type { Brief } from '../../schema/batch/brief.js';
import { type Access, EXTRACTIVE_MODEL } from '../../schema/calls/endpoint.js';
import type { Options } from '../../schema/jobs/options.js';
import { type Grid, gridSchema, type ProbePlan, type Trial } from '../../schema/probe/plan.js';
import { noKey } from '../agent/submit.js';
import { briefOf, hasKeyFor, needsKey, requireEffort } from '../batch/brief.js';
import { estimateTrials } from '../batch/estimate.js';
import type { Spool } from '../batch/spool.js';
import type { Quote } from '../batch/submit.js';
import { defaultBudget } from '../jobs/budget.js';
import { resumption } from '../jobs/control.js';
import { requireLimitsOf, requirePrices } from '../jobs/limits.js';
import { flagOf } from '../jobs/options.js';
import type { Session } from '../session.js';
import { readDocuments } from './filler.js';

const MOST_TRIALS = 20_000;
/** Room for a short answer from a model that does not think first. */
const ANSWER_TOKENS = 128;
/** A long window takes a local server minutes to read. */
const TIMEOUT = 300;

interface ProbeOrder {
  grid: Grid;
  /** The user's documents. With none, the filler is generated. */
  filler: string[];
  options: Options;
  /** Only say what would be done. */
  estimate?: boolean;
  spool?: Spool;
  /** Called before anything is stored or spent. Locks are held meanwhile, so it must not wait for a person. */
  confirm(submission: ProbeSubmission): Promise<boolean>;
}

export interface ProbeSubmission extends Quote {
  /** `attached`: the ledger has this very probe, under way or complete. */
  outcome: 'created' | 'attached';
  trials: number;
  warnings: string[];
}

/** Checks a grid as a caller gave it, and fills in the defaults. */
export function parseGrid(given: unknown): Grid {
  const { data: grid, error } = gridSchema.safeParse(given);
  if (error !== undefined) {
    const problems = error.issues.map((issue) => `${flagOf(String(issue.path[0]))}: ${issue.message}`);
    throw usageError('bad-options', [...new Set(problems)].join('\n'), 'See `stint probe --help`.');
  }
  const trials = placesOf(grid).length * grid.trials;
  if (trials <= MOST_TRIALS) return grid;
  const message = `That grid has ${trials} trials, and a probe may have ${MOST_TRIALS}.`;
  throw usageError('bad-options', message, 'Give fewer --tasks, --lengths, --depths or --trials.');
}

/** The options of a new probe. Needs no services. */
export function probeOptions(given: Options, access: Access): Options {
  requireLimitsOf('probe', given);
  if (given.model === EXTRACTIVE_MODEL)
    throw usageError(
      'bad-options',
      `The model ${given.model} answers no questions.`,
      'Name another with --model.',
    );
  requireEffort(given);
  const { model, effort } = briefOf(given);
  const thinks = thinkingFor(model, effort).level !== undefined;
  const options = {
    endpoint: access.endpoint,
    timeout: TIMEOUT,
    ...(!thinks && { maxTokens: ANSWER_TOKENS }),
    ...given,
  };
  requirePrices(options);
  return options;
}

/** Stores a probe and sets it going, or goes on with the same one from before. Null if nothing was started. */
export async function submitProbe(session: Session, order: ProbeOrder): Promise<ProbeSubmission | null> {
  const options = probeOptions(order.options, session.access);
  const documents =
    order.filler.length === 0
      ? null
      : await readDocuments(order.filler, readingOf(options), order.grid, order.spool);
  const probe = { ...order.grid, filler: documents && hashText(documents.text).toString('hex') };
  const brief = { ...briefOf(options), text: '', prompt: '', rules: [], probe };
  const draft = { options, brief, documents, digest: sha256(JSON.stringify(brief)) };

  const submission = await session.ledger.transaction(async (tx) => {
    await lockFolder(tx, 'probe', draft.digest.toString('hex'));
    return tentatively(
      tx,
      () => store(session, tx, order, draft),
      (stored) => stored !== null,
    );
  });
  if (submission !== null) await session.wake(submission.jobId);
  return submission;
}

interface Draft {
  options: Options;
  brief: Brief & { probe: ProbePlan };
  documents: { text: string; warnings: string[] } | null;
  digest: Buffer;
}

async function store(
  session: Session,
  tx: Db,
  order: ProbeOrder,
  draft: Draft,
): Promise<ProbeSubmission | null> {
  const { brief, digest } = draft;
  const same = await probeWithDigest(tx, digest);
  const found = same && (!order.options.fresh || isBegunAfresh(same, draft.options)) ? same : undefined;
  const { job, passId } = found
    ? { job: found.job, passId: found.pass.id }
    : await create(session, tx, order, draft);
  const options = { ...job.options, ...order.options };
  requirePrices(options);
  const trials = await readTrials(tx, passId);
  const pending = trials.filter(({ outcome }) => outcome === 'pending');
  const estimate = estimateTrials(brief, pending, options, pending.length < trials.length);
  const cap = {
    defaultBudget:
      options.defaultBudget ??
      (await defaultBudget(tx, job.id, { ...options, model: brief.model }, estimate)),
  };
  const submission: ProbeSubmission = {
    jobId: job.id,
    outcome: found ? 'attached' : 'created',
    trials: trials.length,
    model: brief.model,
    endpoint: brief.endpoint,
    estimate,
    budget: budgetOf({ ...options, ...cap }) ?? null,
    isDefaultBudget: options.budget === undefined,
    isRunning: found !== undefined && (job.runState === 'running' || job.runState === 'waiting'),
    sameTerms: options.budget === job.options.budget,
    warnings: draft.documents?.warnings ?? [],
  };

  const keyed = job.needsKey || needsKey(session.access, brief.endpoint);
  const isHeld = hasKeyFor(session.access, brief.endpoint) || (await anyWorkerHasKey(tx, brief.endpoint));
  if (keyed && !isHeld && !order.estimate && pending.length > 0)
    throw noKey({ endpoint: brief.endpoint, key: null });
  if (!(await order.confirm(submission)) || order.estimate) return null;

  if (found === undefined) await updateJob(tx, job.id, { options: { ...options, ...cap } });
  else if (job.runState !== 'complete') {
    const current = await lockJob(tx, job.id);
    const change = { options: { ...current.options, ...order.options, ...cap }, needsKey: keyed };
    await retryIfFailing(tx, current);
    await interruptJob(tx, job.id, { ...(await resumption(session, tx, current)), ...change });
  }
  return submission;
}

/** The same command goes on after a crash or a pause, with `--fresh` too, and does not buy a second probe. */
function isBegunAfresh({ job: { options, runState } }: Probe, { maxTokens }: Options): boolean {
  const hasEnded = runState === 'complete' || runState === 'cancelled';
  return options.fresh === true && !hasEnded && options.maxTokens === maxTokens;
}

async function create(
  { access, settings }: Session,
  tx: Db,
  { grid }: ProbeOrder,
  { options, brief, documents, digest }: Draft,
): Promise<{ job: Job; passId: number }> {
  const place = { id: randomBytes(6).toString('hex'), out: '', host: settings.host };
  const keyed = needsKey(access, brief.endpoint) || (await anyWorkerHasKey(tx, brief.endpoint));
  const terms = { options, needsKey: keyed };
  const job = await insertJob(tx, { ...place, ...terms, kind: 'probe', runState: 'running' });
  const revisionId = await insertRevision(tx, job.id, 1);
  await sealRevision(tx, revisionId, { digest, groupBy: null });
  const passId = await insertPass(tx, revisionId, 'records', brief);
  if (documents !== null)
    await tx.execute(insertBlocks(job.id, [{ hash: hashText(documents.text), text: documents.text }]));
  const records = trialsOf(grid).map((trial, index) => recordOf(job.id, trial, index));
  await insertRecords(tx, job.id, passId, records);
  await recount(tx, passId);
  return { job, passId };
}

/** The key is the trial's alone, so that no answer ever stands in for another measurement. */
function recordOf(jobId: string, trial: Trial, index: number): NewRecord {
  const { task, length, depth, number } = trial;
  const record = {
    index,
    id: [task, length, depth ?? [], number].flat().join('/'),
    source: 'probe',
    ...{ conversation: null, role: null, time: null, chat: null, context: null },
    text: '',
    fields: trial,
  };
  return packRecord(record, {
    key: sha256(`trial ${jobId} ${index}`),
    empty: false,
    tokens: length,
    groupIndex: null,
  });
}
