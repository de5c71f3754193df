/** Answers a question from a few passages. The call is a job of one record, so it is stored, capped and shown like any. */

import { serviceError, usageError } from '../../core/errors.js';
import type { Quotable } from '../../core/search/ask.js';
import { ASK_OPTIONS, passagesText, supportedAnswer } from '../../core/search/ask.js';
import { latestRevision } from '../../db/batch/passes.js';
import { readResults } from '../../db/batch/results.js';
import { getJob, type Job, newJobId } from '../../db/jobs/jobs.js';
import { requireAccess } from '../../providers/access.js';
import { providerOf } from '../../providers/index.js';
import { briefOf, defaultModel } from '../../providers/terms.js';
import type { Target } from '../../schema/calls/endpoint.js';
import { BUILTIN_ENDPOINT, EXTRACTIVE_MODEL } from '../../schema/calls/endpoint.js';
import type { Answer, AskRequest } from '../../schema/jobs/ask.js';
import type { Options } from '../../schema/jobs/options.js';
import type { JobStatus } from '../../schema/jobs/status.js';
import { estimateJob } from '../batch/estimate.js';
import { storeRevision } from '../batch/revision.js';
import { cancel } from '../jobs/control.js';
import { createJob, needsKey, quoteFor, submitJob } from '../jobs/submit.js';
import { watch } from '../jobs/watch.js';
import type { Session } from '../session.js';
import type { SearchOptions } from './search/index.js';
import { bestPassages, type Passage } from './search/passages.js';

const DEFAULT_PASSAGES = 8;
/** Leaves the passages about 6,000 tokens, which a small local model can take too. */
const MOST_BYTES = 15_000;

interface AskOptions extends SearchOptions {
  /** Called before the call is made, to hand the workers the caller's key. */
  beforeCall?(): Promise<unknown>;
}

export async function ask(session: Session, request: AskRequest, options: AskOptions = {}): Promise<Answer> {
  const { question, provider: _provider, model: _model, limit = DEFAULT_PASSAGES, ...filters } = request;
  const found = await bestPassages(session, { ...filters, question, limit }, options);
  const [best] = found;
  if (best === undefined) return { answer: null, citations: [], passages: [], job: null, dollars: 0 };
  const jobs = new Map<string, Job>();
  for (const { hit } of found)
    jobs.set(hit.job, jobs.get(hit.job) ?? (await getJob(session.ledger.db, hit.job)));
  const index = jobs.get(best.hit.job) as Job;
  const target = targetFor(session, request, index.options);
  // Records that their owner has kept to a local model do not go to a hosted one unless that is asked for.
  const mayBeSent = ({ hit }: Passage): boolean =>
    request.provider !== undefined ||
    !providerOf(target).isHosted(target.endpoint) ||
    !isLocal(jobs.get(hit.job)?.options ?? {});
  const passages = fitting(found.filter(mayBeSent), question);
  const records = passages.flatMap(quotablesOf);
  const hits = passages.map(({ hit }) => hit);
  if (records.length === 0) return { answer: null, citations: [], passages: hits, job: null, dollars: 0 };

  const jobId = await submit(
    session,
    {
      ...ASK_OPTIONS,
      ...target,
      prices: index.options.prices,
      quotes: [...new Set(records.map(({ job }) => job))],
    },
    index.out,
    { question, text: passagesText(records, question) },
    options,
  );
  let status: JobStatus | undefined;
  for await ({ status } of watch(session, jobId, 0, options.signal))
    if (status.reason?.code === 'outage') break;
  const [line] = await readResults(
    session.ledger.db,
    (await latestRevision(session.ledger.db, jobId)).records,
    0,
  );
  if (line === undefined) {
    await cancel(session, jobId);
    const { code = 'not-answered', message = 'The job was stopped.', remedy = '' } = status?.reason ?? {};
    throw serviceError(
      code,
      `The question was not answered. ${message}`,
      code === 'outage' ? 'Check the endpoint, and ask again.' : remedy,
    );
  }
  // A quote that the model has made up, and made up again, is an unsupported answer. Any other failure is an error.
  if (line.error !== null && !line.error.startsWith('citations.quote'))
    throw serviceError(
      'not-answered',
      `The question was not answered: ${line.error}`,
      `\`stint window ${jobId} 0\` shows the call. Try another --model.`,
    );
  return {
    ...supportedAnswer(line.output, records),
    passages: hits,
    job: jobId,
    dollars: status?.spend.dollars ?? null,
  };
}

function isLocal(options: Options): boolean {
  const { endpoint = BUILTIN_ENDPOINT } = options;
  return endpoint !== BUILTIN_ENDPOINT && !providerOf(options).isHosted(endpoint);
}

/** What the caller names, by flag or by its environment, or else what the index was made with. */
function targetFor({ env }: Session, request: AskRequest, index: Options): Target & { model: string } {
  const hasModel = index.model !== EXTRACTIVE_MODEL && index.endpoint !== undefined;
  const provider = request.provider ?? (hasModel ? index.provider : undefined);
  const isSame = hasModel && providerOf({ provider }) === providerOf(index);
  const isPinned =
    isSame &&
    !env[providerOf({ provider }).urlVariable] &&
    !(request.provider !== undefined && isLocal(index));
  const model = request.model ?? (isSame ? index.model : undefined) ?? defaultModel({ provider }, 'batch');
  if (model === EXTRACTIVE_MODEL)
    throw usageError(
      'bad-options',
      `The model ${model} cannot answer a question.`,
      'Name another with --model, or use `stint search`.',
    );
  return {
    provider,
    model,
    endpoint: (isPinned ? index.endpoint : undefined) ?? requireAccess(env, provider).endpoint,
  };
}

function quotablesOf({ hit: { job, step, title }, records }: Passage): Quotable[] {
  return records
    .filter(({ text }) => text.trim() !== '')
    .map(({ index, id, role, time, text }) => ({ job, step, title, index, id, role, time, text }));
}

/** The best passage, and as many of the next as fit. */
function fitting(passages: Passage[], question: string): Passage[] {
  let room = MOST_BYTES;
  return passages.filter((passage, at) => {
    const bytes = Buffer.byteLength(passagesText(quotablesOf(passage), question));
    if (at > 0 && bytes > room) return false;
    room -= bytes;
    return true;
  });
}

async function submit(
  session: Session,
  options: Options,
  out: string,
  { question, text }: { question: string; text: string },
  { beforeCall }: AskOptions,
): Promise<string> {
  const brief = briefOf(options);
  const record = {
    index: 0,
    id: null,
    source: 'question',
    conversation: null,
    role: null,
    time: null,
    chat: null,
    context: null,
    text,
    fields: { question },
  };
  const confirm = async (): Promise<boolean> => Boolean((await beforeCall?.()) ?? true);
  const id = newJobId();
  await submitJob(session, { host: session.settings.host, out: id }, { confirm }, async (tx) => {
    const keyed = await needsKey(session, tx, brief);
    const job = await createJob(session, tx, { id, kind: 'question', out, options, needsKey: keyed });
    const records = (async function* () {
      yield record;
    })();
    await storeRevision(records, {
      tx,
      jobId: id,
      brief,
      plan: null,
      options,
      previous: undefined,
      mustRevise: true,
    });
    const estimate = await estimateJob(tx, await latestRevision(tx, id), undefined, options, true);
    const { cap } = await quoteFor(tx, { job, isNew: true }, { options, brief, estimate, isSameWork: false });
    return {
      submission: id,
      job,
      isNew: true,
      keyed: keyed && estimate.calls > 0 ? [brief] : [],
      terms: () => ({ options: { ...options, ...cap } }),
    };
  });
  return id;
}
