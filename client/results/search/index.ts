import { usageError } from '../../../core/errors.js';
import { hasRecords } from '../../../core/jobs/kinds.js';
import { asText } from '../../../core/templates/template.js';
import { latestRevision } from '../../../db/batch/passes.js';
import { summaryText } from '../../../db/search/document.js';
import { titleOf } from '../../../db/search/entries.js';
import type { Standing } from '../../../db/search/indexing.js';
import { indexPages, type OnIndexing, searchedPasses } from '../../../db/search/indexing.js';
import { findMatches, type Match } from '../../../db/search/matches.js';
import type { Phrase } from '../../../db/search/query.js';
import type { Hit, SearchRequest, Segment } from '../../../schema/jobs/search.js';
import { findJob, requireKindOf } from '../../jobs/find.js';
import type { Session } from '../../session.js';
import { stepPass } from '../steps.js';
import { highlight } from './highlight.js';
import { parseRequest } from './request.js';

export type { Hit, OnIndexing, SearchRequest, Segment };

const SNIPPET_LENGTH = 160;
const SUMMARY_LENGTH = 320;

/** The best hits first. The index is brought up to date before it is read, which `onIndexing` can show. */
export async function search(
  session: Session,
  request: SearchRequest,
  onIndexing?: OnIndexing,
): Promise<Hit[]> {
  const { ledger } = session;
  const criteria = parseRequest(request);
  const jobId = request.job === undefined ? undefined : await findJob(session, request.job);
  if (jobId !== undefined) await requireKindOf(session, jobId, hasRecords);
  const { step } = request;
  if (step !== undefined && jobId === undefined)
    throw usageError('bad-usage', 'A step belongs to a job.', 'Name it with --job.');
  if (jobId !== undefined && step !== undefined) stepPass(await latestRevision(ledger.db, jobId), step);
  const wanted = async (): Promise<Standing[]> =>
    (await searchedPasses(ledger.db, jobId)).filter(({ name }) => step === undefined || name === step);
  let passes = await wanted();
  for (;;) {
    for (const pass of passes) {
      for await (const progress of indexPages(ledger, pass)) onIndexing?.(progress);
    }
    const matches = await findMatches(ledger, { ...criteria, passes });
    // A pass that was superseded meanwhile may have lost its entries.
    const latest = await wanted();
    if (passes.every((pass) => latest.some(({ id }) => id === pass.id)))
      return matches.map((match) => hitOf(match, criteria.query.clauses.flat()));
    passes = latest;
  }
}

function hitOf(match: Match, phrases: Phrase[]): Hit {
  const { index, id, source, conversation, role, time, status, output, rank, fields } = match;
  const isGroup = match.kind === 'groups';
  const isRecord = match.kind === 'records';
  const named = isRecord ? fields.title : titleOf(isGroup ? fields : { scope: match.derived?.scope });
  const title = isRecord && typeof named !== 'string' ? null : asText(named) || null;
  return {
    kind: isGroup ? 'group' : 'record',
    job: match.jobId,
    step: match.step,
    ...{ index, id, source, conversation, title, role, time, status, summary: output, rank },
    ...match.marks,
    highlights: {
      title: highlight(isRecord ? '' : (title ?? ''), phrases, SNIPPET_LENGTH),
      summary: highlight(summaryText(output), phrases, SUMMARY_LENGTH),
      text: highlight(isRecord ? match.text : '', phrases, SNIPPET_LENGTH),
    },
  };
}
