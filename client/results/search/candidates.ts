/** From the index to the best rows: all are scored, and then the best are read until enough have been checked. */
import { type Match, matcherOf } from '../../../core/search/match.js';
import { termsToRead } from '../../../core/search/query.js';
import { bestPositions, type Collection, rank } from '../../../core/search/ranking.js';
import { searchableOf } from '../../../core/search/searchable.js';
import type { Db } from '../../../db/postgres/query.js';
import type { IndexReader } from '../../../db/search/reader.js';
import { type AnsweredRow, type Place, readPlaces } from '../../../db/search/rows.js';
import { withoutCopies } from './conversations.js';
import type { Criteria } from './request.js';

export type Candidate = Place & AnsweredRow & Match & { rank: number };

const MOST_READ_AT_ONCE = 1000;

/** A filter on whole conversations narrows what words are rare in. One on role or time only narrows the hits. */
async function collectionOf(reader: IndexReader, criteria: Criteria): Promise<Collection> {
  const { source, conversation, role, since, before } = criteria;
  const inScope = new Uint8Array(reader.size).fill(1);
  if (source !== undefined)
    await reader.filter(inScope, 'source', (name) => name.toLowerCase().includes(source.toLowerCase()));
  if (conversation !== undefined) await reader.filter(inScope, 'conversation', (id) => id === conversation);
  const allowed = inScope.slice();
  if (role !== undefined)
    await reader.filter(allowed, 'role', (name) => name?.toLowerCase() === role.toLowerCase());
  if (since !== undefined || before !== undefined) {
    const [from, to] = [since ?? -Infinity, before ?? Infinity];
    await reader.filter(allowed, 'time', (time) => time !== null && time >= from && time < to);
  }
  return { lengths: reader.bytesOf('lengths'), links: reader.bytesOf('links'), inScope, allowed };
}

/** `vector` is the query's, in a search by meaning. */
export async function bestCandidates(
  db: Db,
  reader: IndexReader,
  criteria: Criteria,
  vector: Float32Array | undefined,
): Promise<{ candidates: Candidate[]; rarities: Map<string, number> }> {
  const { query, limit } = criteria;
  const collection = await collectionOf(reader, criteria);
  const postings = await reader.postingsOf(termsToRead(query));
  const cosines = vector && (await reader.cosinesWith(vector, collection.inScope));
  const { scores, rarities, hasMeaning } = rank(query, collection, postings, cosines);

  const match = matcherOf(query);
  const checked: Candidate[] = [];
  for (const positions of batchesOf(scores, 2 * limit)) {
    const places = positions.map((at) => ({
      ...reader.placeOf(at),
      rank: scores[at] as number,
      isNear: hasMeaning(at),
    }));
    for (const row of await readPlaces(db, places)) {
      const found = match(searchableOf(row.pass.kind, row), row.isNear);
      if (found !== null) checked.push({ ...row, ...found });
    }
    if (withoutCopies(checked).length >= limit) break;
  }
  return { candidates: withoutCopies(checked).slice(0, limit), rarities };
}

/** Every position that can be a hit, best first. */
function* batchesOf(scores: Float32Array, first: number): Generator<number[]> {
  for (let [read, count] = [0, first]; ; [read, count] = [count, 4 * count]) {
    const best = bestPositions(scores, count);
    for (let from = read; from < best.length; from += MOST_READ_AT_ONCE)
      yield best.slice(from, from + MOST_READ_AT_ONCE);
    if (best.length < count) return;
  }
}
