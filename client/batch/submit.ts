import { resolve } from 'node:path';
import { usageError } from '../../core/errors.js';
import { KINDS } from '../../core/jobs/kinds.js';
import { needsKeyAt, readingOf } from '../../core/jobs/limits.js';
import { matches } from '../../core/steps/rows.js';
import { combineOf } from '../../core/templates/brief.js';
import { questionMaker } from '../../core/templates/question.js';
import { compilePrompt, variablesOf } from '../../core/templates/template.js';
import { dropCorrections } from '../../db/batch/corrections.js';
import { Load } from '../../db/batch/loads.js';
import { countsOf, latestRevision } from '../../db/batch/passes.js';
import { comparePasses } from '../../db/batch/records.js';
import { latestCheckpoint } from '../../db/jobs/checkpoints.js';
import { isOutage } from '../../db/postgres/connection.js';
import { type Db, withSavepoint } from '../../db/postgres/query.js';
import { type InputReport, isDatabaseUrl, readInputs } from '../../inputs/index.js';
import type { BatchEstimate, Changes } from '../../schema/batch/summaries.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Counts } from '../../schema/jobs/status.js';
import { jobOfFolder } from '../jobs/find.js';
import { canonical, parseCacheOf, requireOutside, requireWritable, storedInputs } from '../jobs/folders.js';
import type { Draft, Quote, SubmitOrder } from '../jobs/submit.js';
import { createJob, quoteFor, submitJob } from '../jobs/submit.js';
import type { Session } from '../session.js';
import { untilAborted } from './abort.js';
import { estimateJob, isUnpricedHosted } from './estimate.js';
import { withKnownFields } from './field-names.js';
import { optionsFor, type Plan, planFor, type Request, rememberedOf } from './plan.js';
import type { InputRow } from './records.js';
import { type Carried, spread, withCarried, withContext } from './records.js';
import { type StoredRevision, storeRevision } from './revision.js';
import { warningsFor } from './warnings.js';

/** A smaller input is stored again in seconds. */
const LARGE_BYTES = 32 << 20;

export type Order = Request & SubmitOrder<Submission>;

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

/** Copies the input into the ledger and sets its job going. Null if nothing was started. */
export async function submitBatch(session: Session, given: Order): Promise<Submission | null> {
  const { host } = session.settings;
  if (isDatabaseUrl(given.out))
    throw usageError(
      'bad-usage',
      '--out names a folder, not a database.',
      'Name a folder, and afterwards use `stint export FOLDER --to postgres://… --table NAME`.',
    );
  const order = { ...given, out: canonical(given.out) };
  requireWritable(order.out);
  if (Array.isArray(order.inputs) && order.bounds === undefined) requireOutside(order.inputs, order.out);
  // Outside the transaction, since following a moved folder locks the job.
  await jobOfFolder(session.ledger.db, host, order.out);
  const place = { host, out: order.out };
  const load = order.estimate || order.sample !== undefined ? undefined : new Load(session.ledger, place);
  let isResumable = false;
  try {
    return await submitJob(session, place, order, (tx) => draft(session, tx, order, load));
  } catch (error) {
    isResumable = isOutage(error);
    throw error;
  } finally {
    // Input that was refused leaves nothing behind. Should this fail, a worker removes the load later.
    if (!isResumable) await load?.drop().catch(() => {});
  }
}

async function draft(
  session: Session,
  tx: Db,
  order: Order,
  load: Load | undefined,
): Promise<Draft<Submission>> {
  const plan = await planFor(session, tx, order);
  const { options, brief, compiled, jobFile, needsKey } = plan;
  const [existing, previous] = order.sample === undefined ? [plan.owner, plan.last] : [];
  const kind = order.sample === undefined ? 'batch' : 'sample';
  const job =
    existing ??
    (await createJob(session, tx, {
      id: order.id ?? (await load?.storedJobId(tx)),
      out: order.out,
      kind,
      options,
      jobFile,
      needsKey,
    }));
  const isNew = existing === undefined;

  const dropped = order.dropCorrections === true && (await dropCorrections(tx, job.id));
  const { records, report, carried } = readOrder(session, tx, order, plan);
  const destination = {
    tx,
    jobId: job.id,
    brief,
    plan: compiled?.steps ?? null,
    options,
    previous,
    large: load && { load, isLarge: () => (report.bytes ?? Number.POSITIVE_INFINITY) > LARGE_BYTES },
    mustRevise:
      dropped ||
      (options.fresh === true && !job.options.fresh) ||
      (previous !== undefined && combineOf(previous.records.brief) !== combineOf(brief)),
  };
  const taken: StoredRevision = await withSavepoint(
    tx,
    () => storeRevision(records, destination),
    ({ isNew }) => isNew,
  );

  const revision = await latestRevision(tx, job.id);
  const cost = await estimateJob(
    tx,
    revision,
    taken.isNew ? previous : revision,
    options,
    KINDS[kind].isPreview,
  );
  const { quote, cap } = await quoteFor(
    tx,
    { job, isNew },
    {
      options,
      brief:
        revision.steps.map((step) => step.brief).find((each) => isUnpricedHosted(each, options)) ?? brief,
      estimate: cost,
      isSameWork: !taken.isNew,
    },
  );
  const submission: Submission = {
    ...quote,
    outcome: isNew ? 'created' : taken.isNew ? 'revised' : 'attached',
    revision: revision.number,
    changes: taken.isNew && previous ? await comparePasses(tx, previous.records, revision.records) : null,
    counts: countsOf(revision.records),
    remembered: rememberedOf(order, plan),
    report,
    warnings: [
      ...plan.fleet.warnings,
      ...(await warningsFor(tx, revision, { options, env: session.env, taken, carried })),
    ],
    lastReport: (await latestCheckpoint(tx, job.id))?.id ?? 0,
  };
  return {
    submission,
    job,
    isNew,
    keyed:
      plan.isSameEndpoint && cost.calls === 0
        ? []
        : revision.steps
            .map((step) => step.brief)
            .filter((target) => needsKeyAt({ options, needsKey }, target)),
    terms: (current) => ({
      options: {
        ...(isNew ? options : optionsFor(session, order, current, jobFile)),
        stepEndpoints: options.stepEndpoints,
        ...plan.fleet.options,
        lastInput: lastInputOf(order),
        ...cap,
      },
      jobFile,
      needsKey,
    }),
  };
}

function readOrder(
  session: Session,
  tx: Db,
  order: Order,
  { options, brief, compiled, last }: Plan,
): { records: AsyncIterable<InputRow>; report: InputReport; carried: Carried } {
  const prompts = compiled?.columns.map(({ wording }) => wording.prompt ?? '') ?? [brief.prompt];
  const textOptional = !prompts.some((prompt) => compilePrompt(prompt).readsText);
  const { records, report } = (order.spool?.read ?? readInputs)(order.inputs, {
    ...readingOf(options),
    // The folder remembers its query, which is of no use for files.
    query:
      Array.isArray(order.inputs) && order.inputs.some(isDatabaseUrl) ? options.query : order.options.query,
    cache: order.bounds === undefined ? parseCacheOf(session, order.out) : undefined,
    onProgress: order.onProgress,
    textOptional,
    exclude: [order.out, ...(order.bounds?.exclude ?? [])],
    root: order.bounds?.root,
    stdin: order.stdin,
  });
  const read = withKnownFields(
    order.signal ? untilAborted(records, order.signal) : records,
    compiled?.columns ?? [{ wording: options, paths: [], others: [] }],
    options.groupBy,
  );
  const carried = { conversations: 0 };
  const all = withContext(
    last === undefined || last.plan !== null || compiled !== null || order.prune || order.sample !== undefined
      ? read
      : withCarried(read, tx, last, carried),
    options.context ?? 0,
  );
  if (order.sample === undefined) return { records: all, report, carried };
  const makeQuestion = questionMaker(brief);
  const [first] = compiled?.steps ?? [];
  const isWanted = (record: InputRow): boolean =>
    Boolean(first?.isInput || record.attachment) ||
    (matches(first?.where, variablesOf(record)) && !makeQuestion(record).empty);
  return { records: spread(all, order.sample, isWanted), report, carried };
}

function lastInputOf({ inputs, bounds }: Order): Options['lastInput'] {
  if (!Array.isArray(inputs) || inputs.includes('-') || bounds !== undefined) return undefined;
  return { inputs: storedInputs(inputs), cwd: process.cwd() };
}

/** What the folder's last run read, for a run that names no input. */
export async function rememberedInputs(session: Session, out: string): Promise<string[]> {
  const job = await jobOfFolder(session.ledger.db, session.settings.host, canonical(out));
  const { inputs, cwd } = job?.options.lastInput ?? {};
  if (inputs === undefined || cwd === undefined)
    throw usageError(
      'bad-usage',
      `${out} remembers no input${job ? ', since its last run named no files' : ', since it has no job'}.`,
      'Name the files, folders or globs to read.',
    );
  return inputs.map((input) => (isDatabaseUrl(input) || cwd === process.cwd() ? input : resolve(cwd, input)));
}

export function batchEstimate({ counts, estimate }: Submission): BatchEstimate {
  return { records: counts.total, answered: counts.done, ...estimate };
}
