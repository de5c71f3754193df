import { usageError } from '../errors.js';
import { jointTermsOf } from './terms.js';
import { type Word, wordsOf } from './words.js';

/** Consecutive words. A word that is typed without quotes, such as `max_tokens`, can be several. */
export interface Phrase {
  words: Word[];
  /** It was in quotes, so other forms of its words do not match. */
  exact: boolean;
}

export interface Query {
  /** A record matches all the words if it has at least one phrase of every clause. */
  clauses: Phrase[][];
  /** The clauses that every hit must match. */
  required: Phrase[][];
  excluded: Phrase[];
  /** What was typed, without its quotes and exclusions. */
  text: string;
}

const MOST_WORDS = 1000;
const TYPED = /(-?)(?:["“”„]([^"“”„]*)["“”„]?|([^\s"“”„]+))/g;

/** Reads words, "exact phrases", OR and -exclusions. OR binds more tightly than the space. */
export function parseQuery(text: string, all = false): Query {
  const clauses: Phrase[][] = [];
  const excluded: Phrase[] = [];
  const wanted: string[] = [];
  const items = [...text.matchAll(TYPED)];
  let open: Phrase[] | undefined;
  let joining = false;
  for (const [at, [whole, minus, quoted, bare]] of items.entries()) {
    if (whole === 'OR' && open !== undefined && at < items.length - 1) {
      joining = true;
      continue;
    }
    const typed = quoted ?? bare ?? '';
    const phrase = { words: [...wordsOf(typed)], exact: quoted !== undefined };
    if (phrase.words.length === 0) continue;
    if (minus) {
      excluded.push(phrase);
      open = undefined;
    } else if (joining && open !== undefined) {
      open.push(phrase);
    } else {
      open = [phrase];
      clauses.push(open);
    }
    if (!minus) wanted.push(typed);
    joining = false;
  }
  if (clauses.length === 0) {
    throw usageError(
      'empty-query',
      excluded.length > 0 ? 'The query has only excluded words.' : 'The query has no word to look for.',
      'Give at least one word to find. Punctuation is not searched.',
    );
  }
  if ([...clauses.flat(), ...excluded].flatMap(({ words }) => words).length > MOST_WORDS) {
    throw usageError(
      'long-query',
      `The query has more than ${MOST_WORDS} words.`,
      'Search for a part of it.',
    );
  }
  const required = clauses.filter((clause) => all || clause.some(({ exact }) => exact));
  return { clauses, required, excluded, text: wanted.join(' ') };
}

/** A question as a query in which quotes and dashes are only punctuation. */
export function withoutOperators(question: string): string {
  return question.replace(/["“”„]/g, ' ').replace(/(?<!\S)-+/g, '');
}

/** The phrase cut into those of one term each: single words, or pairs in a script without spaces. */
export function partsOf({ words, exact }: Phrase): Phrase[] {
  return words.flatMap((word, at) => {
    const next = words[at + 1];
    if (word.pair !== null && next !== undefined) return [{ words: [word, { ...next, pair: null }], exact }];
    return words[at - 1]?.pair ? [] : [{ words: [word], exact }];
  });
}

export function termsOf(phrase: Phrase): string[] {
  return partsOf(phrase).flatMap(({ words: [word] }) => (word ? [word.pair ?? word.stem] : []));
}

/** Every record that has the phrase is listed under all of these. */
export function listedTerms(phrase: Phrase): string[] {
  return [...new Set([...termsOf(phrase), ...jointTermsOf(phrase.words)])];
}

/** Every term whose postings a query needs. */
export function termsToRead(query: Query): string[] {
  const { required, excluded } = query;
  return [
    ...new Set([
      ...scoredTerms(query),
      ...required.flat().flatMap(listedTerms),
      ...excluded.flatMap(termsOf),
    ]),
  ];
}

/** The terms that a record is scored by, each once. */
export function scoredTerms({ clauses }: Query): string[] {
  return [...new Set(clauses.flat().flatMap(termsOf))];
}

/** Where a phrase occurs in a text. */
export interface Span {
  start: number;
  end: number;
  phrase: Phrase;
}

/** In the order in which they end. */
export function* spansOf(text: string, phrases: Phrase[]): Generator<Span> {
  const byLastStem = new Map<string | undefined, Phrase[]>();
  for (const phrase of phrases) {
    const stem = phrase.words.at(-1)?.stem;
    byLastStem.set(stem, [...(byLastStem.get(stem) ?? []), phrase]);
  }
  const longest = Math.max(...phrases.map(({ words }) => words.length));
  const recent: Word[] = [];
  for (const word of wordsOf(text)) {
    if (recent.push(word) > longest) recent.shift();
    for (const phrase of byLastStem.get(word.stem) ?? []) {
      const first = recent.length - phrase.words.length;
      if (phrase.words.every((wanted, at) => fits(recent[first + at], wanted, phrase.exact)))
        yield { start: recent[first]?.start ?? 0, end: word.end, phrase };
    }
  }
}

function fits(word: Word | undefined, wanted: Word, exact: boolean): boolean {
  if (wanted.pair !== null) return word?.pair === wanted.pair;
  return exact ? word?.form === wanted.form : word?.stem === wanted.stem;
}
