import { existsSync } from 'node:fs';
import { usageError } from '../../../core/errors.js';
import { hasRecords } from '../../../core/jobs/kinds.js';
import { count, sum } from '../../../core/text/counts.js';
import { inSnapshot } from '../../../db/batch/export.js';
import { latestRevision } from '../../../db/batch/passes.js';
import { indexSegments, type Progress, type Standing, searchedPasses } from '../../../db/search/indexing.js';
import { IndexReader } from '../../../db/search/reader.js';
import { embedSegments, requestVectors, unembeddedSegments } from '../../../db/search/vectors.js';
import { embedText } from '../../../providers/embedding.js';
import { modelFolder, obtainModel } from '../../../providers/embedding-model.js';
import type { Hit, SearchRequest, Segment } from '../../../schema/jobs/search.js';
import { findJob, requireKindOf } from '../../jobs/find.js';
import type { Session } from '../../session.js';
import { stepPass } from '../steps.js';
import { bestCandidates } from './candidates.js';
import { byConversation } from './conversations.js';
import { hitOf } from './hit.js';
import { parseRequest } from './request.js';
import { nearestSpellings } from './spellings.js';

export type { Hit, SearchRequest, Segment };

export interface SearchOptions {
  /** The ids of the jobs to search when the request names none. */
  jobIds?: string[];
  /** After this many milliseconds, a search by meaning ranks with the vectors that there are. Default: no limit. */
  embedFor?: number;
  /** Told of a download, and of indexing or embedding that takes long. */
  onProgress?: (line: string) => void;
  signal?: AbortSignal;
}

export interface Findings {
  /** Best first. */
  hits: Hit[];
  /** The same hits, with those of one conversation together. */
  groups: Hit[][];
  /** With no hits: words of the records that are spelt nearly like the query's. */
  spellings: string[];
  /** How many records were ranked without their meaning, since `embedFor` ran out. A worker goes on with them. */
  unembedded: number;
}

/** For a caller that has a timeout of its own, as over HTTP or MCP. */
export const EMBED_BRIEFLY = 20_000;

/** Whether a search by meaning would need no download. */
export function hasModel({ env }: Session): boolean {
  return existsSync(modelFolder(env));
}

/** The best hits first. */
export async function search(
  session: Session,
  request: SearchRequest,
  options?: SearchOptions,
): Promise<Hit[]> {
  return (await findHits(session, request, options)).hits;
}

/** The index is brought up to date before it is read. */
export async function findHits(
  session: Session,
  request: SearchRequest,
  options: SearchOptions = {},
): Promise<Findings> {
  const { ledger, env } = session;
  const criteria = parseRequest(request);
  const currentPasses = await passesFor(session, request, options.jobIds);
  const report = progressReporter(options);
  let passes = await currentPasses();
  const model =
    request.similar && passes.length > 0 && (await obtainModel(env, options.onProgress, options.signal));
  const vector = model ? await embedText(model, criteria.query.text) : undefined;
  for (;;) {
    for (const pass of passes)
      for await (const progress of indexSegments(ledger, pass))
        report(`Indexing ${pass.folder ?? pass.jobId}`, progress);
    const unembedded = model ? await embedPasses(session, passes, model, options) : 0;
    const findings = await inSnapshot(ledger, async (db): Promise<Findings> => {
      const reader = await IndexReader.open(db, passes);
      const { candidates, rarities } = await bestCandidates(db, reader, criteria, vector);
      const hits = candidates.map((candidate) => hitOf(candidate, rarities));
      const spellings = hits.length === 0 ? await nearestSpellings(db, reader, criteria.query) : [];
      return { hits, groups: byConversation(candidates, hits), spellings, unembedded };
    });
    // A pass that was superseded meanwhile may have lost its segments.
    const latest = await currentPasses();
    if (passes.every((pass) => latest.some(({ id }) => id === pass.id))) return findings;
    passes = latest;
  }
}

/** Checks the job and the step that a request names, and returns a function that reads their passes. */
async function passesFor(
  session: Session,
  { job, step }: SearchRequest,
  jobIds: string[] | undefined,
): Promise<() => Promise<Standing[]>> {
  const { db } = session.ledger;
  const jobId = job === undefined ? undefined : await findJob(session, job);
  if (jobId !== undefined) await requireKindOf(session, jobId, hasRecords);
  if (step !== undefined && jobId === undefined)
    throw usageError('bad-usage', 'A step belongs to a job.', 'Name it with --job.');
  if (jobId !== undefined && step !== undefined) stepPass(await latestRevision(db, jobId), step);
  return async () =>
    (await searchedPasses(db, jobId === undefined ? jobIds : [jobId])).filter(
      ({ name }) => step === undefined || name === step,
    );
}

/** Returns how many records are still without a vector. */
async function embedPasses(
  session: Session,
  passes: Standing[],
  model: string,
  options: SearchOptions,
): Promise<number> {
  const { db } = session.ledger;
  const until = Date.now() + (options.embedFor ?? Infinity);
  const report = progressReporter(options);
  const embed = (texts: string[]): Promise<Float32Array[]> =>
    Promise.all(texts.map((text) => embedText(model, text)));
  await requestVectors(
    db,
    passes.map(({ jobId }) => jobId),
  );
  for await (const progress of embedSegments(db, await unembeddedSegments(db, passes), embed, 'start')) {
    if (Date.now() >= until) return sum(await unembeddedSegments(db, passes), ({ missing }) => missing);
    report('Embedding (a worker goes on if this is interrupted)', progress);
  }
  return 0;
}

const FIRST_REPORT_MS = 1000;
const NEXT_REPORT_MS = 5000;

/** The function is called between steps of work, and throws there if the search has been called off. */
function progressReporter({
  onProgress,
  signal,
}: SearchOptions): (doing: string, progress: Progress) => void {
  let due = Date.now() + FIRST_REPORT_MS;
  return (doing, { done, total }) => {
    signal?.throwIfAborted();
    if (Date.now() < due) return;
    due = Date.now() + NEXT_REPORT_MS;
    onProgress?.(`${doing}: ${count(done)} of ${count(total)} records`);
  };
}
