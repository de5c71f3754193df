/** The index knows which terms a record has, but not their order or form. So phrases are checked in the text. */
import type { Matched } from '../../schema/jobs/search.js';
import { type Phrase, partsOf, type Query, spansOf } from './query.js';
import type { Searchable } from './searchable.js';

export interface Match {
  matched: Matched;
  /** The query's phrases that the record has, and the parts that it has of the unquoted ones. */
  found: Phrase[];
}

/** The function returns null for a record that lacks a required phrase, or has an excluded one. */
export function matcherOf({
  clauses,
  required,
  excluded,
}: Query): (record: Searchable, hasMeaning: boolean) => Match | null {
  const wanted = clauses.flat().flatMap((phrase) => (phrase.exact ? [phrase] : [phrase, ...partsOf(phrase)]));
  const phrases = [...wanted, ...excluded];
  return ({ speaker, title, summary, text }, hasMeaning) => {
    const present = new Set<Phrase>();
    for (const field of [speaker, title, summary, text])
      for (const { phrase } of spansOf(field, phrases)) present.add(phrase);
    const hasOneOf = (some: Phrase[]): boolean => some.some((phrase) => present.has(phrase));
    if (hasOneOf(excluded) || !required.every(hasOneOf)) return null;
    if (present.size === 0) return { matched: hasMeaning ? 'meaning' : 'neighbour', found: [] };
    return { matched: clauses.every(hasOneOf) ? 'all' : 'some', found: [...present] };
  };
}
