import { withoutOperators } from '../../../core/search/query.js';
import { isMessage } from '../../../core/search/segment.js';
import type { Hit, SearchRequest, ShownRecord } from '../../../schema/jobs/search.js';
import type { Session } from '../../session.js';
import { show } from '../show.js';
import { type SearchOptions, search } from './index.js';

export interface Passage {
  hit: Hit;
  /** The hit and its neighbours, whole and in input order, less any that a better passage has. Never empty. */
  records: ShownRecord[];
}

export type PassageRequest = Omit<SearchRequest, 'query' | 'all'> & { question: string; around?: number };

/**
 * The passages that bear most on a question, best first, and at most `limit`. Its quotes and dashes are only
 * punctuation. A conversation's summary is no passage, since nobody said it.
 */
export async function bestPassages(
  session: Session,
  { question, around = 1, ...filters }: PassageRequest,
  options?: SearchOptions,
): Promise<Passage[]> {
  const hits = await search(session, { ...filters, query: withoutOperators(question) }, options);
  const seen = new Set<string>();
  const passages: Passage[] = [];
  for (const hit of hits.filter(({ kind, step }) => kind === 'record' || step !== null)) {
    const { job, step, index, conversation, role } = hit;
    const shown = await show(session, job, {
      index,
      step: step ?? undefined,
      around: isMessage({ conversation, role }) ? around : 0,
    });
    const keyOf = (record: ShownRecord): string => JSON.stringify([job, step, record.index]);
    const records = shown.records.filter((record) => !seen.has(keyOf(record)));
    for (const record of records) seen.add(keyOf(record));
    if (records.length > 0) passages.push({ hit, records });
  }
  return passages;
}
