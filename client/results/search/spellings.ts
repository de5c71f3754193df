import type { Query } from '../../../core/search/query.js';
import { searchableOf } from '../../../core/search/searchable.js';
import { nearestTerms, slipsAllowed } from '../../../core/search/spelling.js';
import { wordsOf } from '../../../core/search/words.js';
import type { Db } from '../../../db/postgres/query.js';
import type { IndexReader } from '../../../db/search/reader.js';
import { readPlaces } from '../../../db/search/rows.js';

/** Each word costs a reading of the whole vocabulary. */
const MOST_WORDS = 3;

/** Words of the searched records that are spelt nearly like those of the query that no record has. */
export async function nearestSpellings(db: Db, reader: IndexReader, query: Query): Promise<string[]> {
  const words = query.clauses
    .flat()
    .flatMap((phrase) => phrase.words)
    .filter((word) => slipsAllowed(word) > 0 && /\p{L}/u.test(word.form));
  const known = await reader.postingsOf([...new Set(words.map(({ stem }) => stem))]);
  const terms = new Set<string>();
  for (const word of words
    .filter(({ stem }) => known.get(stem)?.positions.length === 0)
    .slice(0, MOST_WORDS)) {
    const like = await reader.termsLike(word.form, word.form.length + slipsAllowed(word));
    for (const term of nearestTerms(word, like)) terms.add(term);
  }

  // The index has only stems, so each is shown as a record spells it.
  const places = [...(await reader.postingsOf([...terms]))].flatMap(([term, { positions }]) =>
    positions[0] === undefined ? [] : [{ ...reader.placeOf(positions[0]), term }],
  );
  return (await readPlaces(db, places)).flatMap((row) => {
    for (const field of Object.values(searchableOf(row.pass.kind, row)))
      for (const { stem, start, end } of wordsOf(field))
        if (stem === row.term) return [field.slice(start, end)];
    return [];
  });
}
