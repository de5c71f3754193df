import { randomBytes } from 'node:crypto';
import { reuseAnswers } from '../db/answers.js';
import { latestCheckpoint } from '../db/checkpoints.js';
import { type Db, tentatively } from '../db/connection.js';
import { insertJob, interruptJob, type Job, lockFolder } from '../db/jobs.js';
import {
  countsOf,
  insertPass,
  insertRevision,
  isDone,
  latestRevision,
  type Revision,
  recount,
  sealRevision,
} from '../db/passes.js';
import { type Changes, comparePasses, markDuplicates, repeatedIds } from '../db/records.js';
import { anyWorkerHasKey } from '../db/workers.js';
import { type InputReport, readInputs } from '../inputs/index.js';
import type { Brief } from '../schema/brief.js';
import { type Access, BUILTIN_ENDPOINT } from '../schema/endpoint.js';
import { type Options, readingOf } from '../schema/options.js';
import { compilePrompt } from '../schema/prompt.js';
import type { Counts } from '../schema/status.js';
import { briefOf, hasKeyFor, mergeOptions, needsKey, noKeyError } from './brief.js';
import { resumption } from './control.js';
import { jobOfFolder } from './find.js';
import { canonical, requireNoOutput, requireWritable } from './folders.js';
import type { Session } from './session.js';
import { snapshot } from './snapshot.js';

export interface Order {
  inputs: string[];
  out: string;
  options: Options;
}

export interface Submission {
  jobId: string;
  /** `attached`: the folder's job already has this input and brief. */
  outcome: 'created' | 'attached' | 'revised';
  revision: number;
  /** Against the revision before. */
  changes: Changes | null;
  counts: Counts;
  report: InputReport;
  warnings: string[];
  /** The id of the last checkpoint report from before this submission. */
  lastReport: number;
}

/**
 * Snapshots the input into the ledger and sets its job going. It is all one transaction, so an input that is
 * malformed, or only half read, leaves nothing behind.
 */
export async function submit(session: Session, order: Order): Promise<Submission> {
  const { ledger, access, settings } = session;
  const out = canonical(order.out);
  requireWritable(out);
  // Outside the transaction, since following a moved folder locks the job.
  await jobOfFolder(ledger.db, settings.host, out);

  const submission = await ledger.transaction(async (tx): Promise<Submission> => {
    await lockFolder(tx, settings.host, out);
    const existing = await jobOfFolder(tx, settings.host, out);
    if (existing === undefined) requireNoOutput(out);
    const options = mergeOptions(existing?.options ?? {}, order.options, access);
    const brief = briefOf(options);
    const previous = existing && (await latestRevision(tx, existing.id));
    const staysPut = previous?.records.brief.endpoint === brief.endpoint;
    const keyed = needsKey(access, brief.endpoint) || (staysPut && existing?.needsKey === true);
    const job =
      existing ??
      (await insertJob(tx, {
        id: newJobId(),
        kind: 'batch',
        out,
        host: settings.host,
        options,
        needsKey: keyed,
        course: 'running',
      }));

    const textOptional = !compilePrompt(brief.prompt).readsText;
    const { records, report } = readInputs(order.inputs, {
      ...readingOf(options),
      textOptional,
      exclude: [out],
      stdin: process.stdin,
    });
    const isNew = await tentatively(tx, async () => {
      const revisionId = await insertRevision(tx, job.id, (previous?.number ?? 0) + 1);
      const passId = await insertPass(tx, revisionId, 'records', brief);
      const digest = await snapshot(records, { tx, jobId: job.id, passId, brief });
      if (previous?.digest.equals(digest)) return false;
      await sealRevision(tx, revisionId, digest);
      await markDuplicates(tx, passId);
      await reuseAnswers(tx, job.id, passId);
      await recount(tx, passId);
      return true;
    });

    const revision = await latestRevision(tx, job.id);
    const keyAtHand =
      hasKeyFor(access, brief.endpoint) || (staysPut && (await anyWorkerHasKey(tx, brief.endpoint)));
    if (keyed && !keyAtHand && !(staysPut && isDone(revision.records))) throw noKeyError(brief);
    const described = {
      jobId: job.id,
      revision: revision.number,
      changes: isNew && previous ? await comparePasses(tx, previous.records.id, revision.records.id) : null,
      counts: countsOf(revision.records),
      report,
      lastReport: (await latestCheckpoint(tx, job.id))?.id ?? 0,
      warnings: [
        ...warningsAbout(job, options, brief, access),
        ...(isNew ? await idWarnings(tx, revision) : []),
      ],
    };
    if (existing === undefined) return { ...described, outcome: 'created' };
    await interruptJob(tx, job.id, { ...(await resumption(session, tx, job)), options, needsKey: keyed });
    return { ...described, outcome: isNew ? 'revised' : 'attached' };
  });
  await session.wake(submission.jobId);
  return submission;
}

function newJobId(): string {
  return randomBytes(6).toString('hex');
}

function warningsAbout(job: Job, options: Options, brief: Brief, access: Access): string[] {
  if (brief.endpoint === BUILTIN_ENDPOINT) {
    const instructed = options.prompt !== undefined || options.rules !== undefined;
    return instructed
      ? ['The extractive model picks a sentence from each record; it follows no prompt or rule.']
      : [];
  }
  if (brief.endpoint === access.endpoint || brief.endpoint !== job.options.endpoint) return [];
  return [
    `This job is pinned to ${brief.endpoint}, whatever ANTHROPIC_BASE_URL says. Use --endpoint to move it.`,
  ];
}

async function idWarnings(tx: Db, revision: Revision): Promise<string[]> {
  const { count, examples } = await repeatedIds(tx, revision.records.id);
  if (count === 0) return [];
  const named = examples.map((id) => JSON.stringify(id)).join(', ') + (count > examples.length ? ', …' : '');
  return [
    `${count === 1 ? 'An id is' : `${count} ids are`} used by more than one record: ${named}. Each keeps its own line.`,
  ];
}
