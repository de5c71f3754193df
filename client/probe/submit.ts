import type { Env } from '../../core/environment/settings.js';
import { usageError } from '../../core/errors.js';
import { hashText, sha256 } from '../../core/hash.js';
import { requireLimitsOf } from '../../core/jobs/kinds.js';
import { flagOf, readingOf } from '../../core/jobs/limits.js';
import { placesOf, trialsOf } from '../../core/probe/grid.js';
import { insertPass, insertRevision, recount, sealRevision } from '../../db/batch/passes.js';
import { type Probe, probeWithDigest, readTrials } from '../../db/batch/probes.js';
import { insertRecords, type NewRecord, packRecord } from '../../db/batch/records.js';
import { insertBlocks } from '../../db/calls/blocks.js';
import type { Job } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import { requireAccess } from '../../providers/access.js';
import { effortUsed } from '../../providers/index.js';
import { briefOf, requireEffort, requirePrices, withLimits } from '../../providers/terms.js';
import type { Brief } from '../../schema/batch/brief.js';
import { EXTRACTIVE_MODEL } from '../../schema/calls/endpoint.js';
import type { Options } from '../../schema/jobs/options.js';
import { type Grid, gridSchema, type ProbePlan, type Trial } from '../../schema/probe/plan.js';
import { estimateTrials } from '../batch/estimate.js';
import type { Spool } from '../batch/spool.js';
import type { Draft, Quote, SubmitOrder } from '../jobs/submit.js';
import { createJob, needsKey, quoteFor, submitJob } from '../jobs/submit.js';
import type { Session } from '../session.js';
import { readDocuments } from './filler.js';

const MOST_TRIALS = 20_000;
/** Room for a short answer from a model that does not think first. */
const ANSWER_TOKENS = 128;
/** A long window takes a local server minutes to read. */
const TIMEOUT = 300;

interface ProbeOrder extends SubmitOrder<ProbeSubmission> {
  grid: Grid;
  /** The user's documents. With none, the filler is generated. */
  filler: string[];
  options: Options;

  spool?: Spool;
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
export function probeOptions(given: Options, env: Env): Options {
  requireLimitsOf('probe', given);
  if (given.model === EXTRACTIVE_MODEL)
    throw usageError(
      'bad-options',
      `The model ${given.model} answers no questions.`,
      'Name another with --model.',
    );
  const brief = briefOf(given);
  requireEffort(brief);
  const thinks = effortUsed(brief) !== 'none';
  const options = {
    endpoint: requireAccess(env, given.provider).endpoint,
    timeout: TIMEOUT,
    ...(!thinks && { maxTokens: ANSWER_TOKENS }),
    ...given,
  };
  requirePrices(options);
  return options;
}

/** Stores a probe and sets it going, or goes on with the same one from before. Null if nothing was started. */
export async function submitProbe(session: Session, order: ProbeOrder): Promise<ProbeSubmission | null> {
  const options = probeOptions(order.options, session.env);
  const documents =
    order.filler.length === 0
      ? null
      : await readDocuments(order.filler, readingOf(options), order.grid, order.spool);
  const probe = { ...order.grid, filler: documents && hashText(documents.text).toString('hex') };
  const brief = { ...briefOf(options), text: '', prompt: '', rules: [], probe };
  const probed = { options, brief, documents, digest: sha256(JSON.stringify(brief)) };
  return submitJob(session, { host: 'probe', out: probed.digest.toString('hex') }, order, (tx) =>
    draft(session, tx, order, probed),
  );
}

interface ProbeTerms {
  options: Options;
  brief: Brief & { probe: ProbePlan };
  documents: { text: string; warnings: string[] } | null;
  digest: Buffer;
}

async function draft(
  session: Session,
  tx: Db,
  order: ProbeOrder,
  terms: ProbeTerms,
): Promise<Draft<ProbeSubmission>> {
  const { brief, digest } = terms;
  const same = await probeWithDigest(tx, digest);
  const found = same && (!order.options.fresh || isBegunAfresh(same, terms.options)) ? same : undefined;
  const { job, passId } = found
    ? { job: found.job, passId: found.pass.id }
    : await create(session, tx, order, terms);
  const isNew = found === undefined;
  const options = withLimits(job, order.options);
  const trials = await readTrials(tx, passId);
  const pending = trials.filter(({ outcome }) => outcome === 'pending');
  const estimate = estimateTrials(brief, pending, options, pending.length < trials.length);
  const { quote, cap } = await quoteFor(tx, { job, isNew }, { options, brief, estimate, isSameWork: true });
  const keyed = await needsKey(session, tx, brief, job);
  const warnings = terms.documents?.warnings ?? [];
  return {
    submission: { ...quote, outcome: isNew ? 'created' : 'attached', trials: trials.length, warnings },
    job,
    isNew,
    keyed: keyed && pending.length > 0 ? [brief] : [],
    terms: (current) =>
      current.runState === 'complete'
        ? null
        : { options: { ...current.options, ...order.options, ...cap }, needsKey: keyed },
  };
}

/** The same command goes on after a crash or a pause, with `--fresh` too, and does not buy a second probe. */
function isBegunAfresh({ job: { options, runState } }: Probe, { maxTokens }: Options): boolean {
  const hasEnded = runState === 'complete' || runState === 'cancelled';
  return options.fresh === true && !hasEnded && options.maxTokens === maxTokens;
}

async function create(
  session: Session,
  tx: Db,
  { grid }: ProbeOrder,
  { options, brief, documents, digest }: ProbeTerms,
): Promise<{ job: Job; passId: number }> {
  const keyed = await needsKey(session, tx, brief);
  const job = await createJob(session, tx, { kind: 'probe', out: '', options, needsKey: keyed });
  const revisionId = await insertRevision(tx, job.id, 1);
  await sealRevision(tx, revisionId, { digest, groupBy: null });
  const passId = await insertPass(tx, { revisionId, kind: 'records', brief });
  if (documents !== null)
    await tx.execute(insertBlocks(job.id, [{ hash: hashText(documents.text), text: documents.text }]));
  const records = trialsOf(grid).map((trial, index) => recordOf(job.id, trial, index));
  await tx.execute(insertRecords(job.id, passId, records));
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
