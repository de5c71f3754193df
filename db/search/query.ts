import { usageError } from '../../core/errors.js';
import { LONGEST_PHRASE } from './document.js';
import { type Word, wordsOf } from './words.js';

/** Consecutive words, each as the lexemes that match it. */
export type Phrase = string[][];

export interface Query {
  /** A hit has at least one phrase of every clause, */
  clauses: Phrase[][];
  /** and none of these. */
  excluded: Phrase[];
}

const MOST_WORDS = 1000;
const TERM = /(-?)(?:["“”„]([^"“”„]*)["“”„]?|([^\s"“”„]+))/g;

function lexemesFor({ form, stem, pair }: Word, exact: boolean): string[] {
  if (pair !== null) return [pair];
  if (exact || !/^[a-z]+$/.test(form)) return [form];
  return stem === null ? [form, `~${form}`] : [form, stem, stem.slice(1)];
}

/** Reads words, "exact phrases", OR and -exclusions. OR binds more tightly than the space. */
export function parseQuery(text: string): Query {
  const query: Query = { clauses: [], excluded: [] };
  const terms = [...text.matchAll(TERM)];
  let open: Phrase[] | undefined;
  let joining = false;
  for (const [at, [whole, minus, quoted, bare]] of terms.entries()) {
    if (whole === 'OR' && open !== undefined && at < terms.length - 1) {
      joining = true;
      continue;
    }
    const phrase = [...wordsOf(quoted ?? bare ?? '')].map((word) => lexemesFor(word, quoted !== undefined));
    if (phrase.length === 0) continue;
    if (minus) {
      query.excluded.push(phrase);
      open = undefined;
    } else if (joining && open !== undefined) {
      open.push(phrase);
    } else {
      open = [phrase];
      query.clauses.push(open);
    }
    joining = false;
  }
  if (query.clauses.length === 0) {
    throw usageError(
      'empty-query',
      query.excluded.length > 0 ? 'The query has only excluded words.' : 'The query has no word to look for.',
      'Give at least one word that a hit must have. Punctuation is not searched.',
    );
  }
  if ([...query.clauses.flat(), ...query.excluded].flat().length > MOST_WORDS) {
    throw usageError(
      'long-query',
      `The query has more than ${MOST_WORDS} words.`,
      'Search for a part of it.',
    );
  }
  return query;
}

/** A tsquery literal for any one of the lexemes. */
export function anyLexeme(lexemes: string[]): string {
  return `(${lexemes.map((lexeme) => `'${lexeme}'`).join(' | ')})`;
}

/** A tsquery literal for any one of the phrases. */
export function anyPhrase(phrases: Phrase[]): string {
  return `(${phrases.map((phrase) => `(${phrase.map(anyLexeme).join(' <-> ')})`).join(' | ')})`;
}

/** A phrase in pieces, each short enough to lie whole in one part of a long document. */
export function piecesOf(phrase: Phrase): Phrase[] {
  return Array.from({ length: Math.ceil(phrase.length / LONGEST_PHRASE) }, (_, at) =>
    phrase.slice(at * LONGEST_PHRASE, (at + 1) * LONGEST_PHRASE),
  );
}
