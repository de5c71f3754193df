import type { Json } from '../../schema/json.js';
import { lexemesOf, type Word, wordsOf } from './words.js';

/** Parts overlap by this many words, so a phrase no longer than this lies whole in one of them. */
export const LONGEST_PHRASE = 64;

// A tsvector silently drops a lexeme's positions past the 255th, and refuses to grow past 1 MB.
const MOST_REPEATS = 250;
const MOST_WORDS = 8000;
const MOST_CHARACTERS = 200_000;

/** Null is a gap, so that no phrase runs from one field into the next. */
type Place = Word | null;

class Part {
  full = false;
  readonly #places: Place[] = [];
  /** How many leading positions belong to the title or the summary. */
  #weighted = 0;
  readonly #lexemes = new Map<string, { positions: string; count: number }>();
  #characters = 0;

  add(place: Place, isWeighted: boolean): void {
    const count = this.#places.push(place);
    if (isWeighted) this.#weighted = count;
    if (place !== null) {
      const position = isWeighted ? `${count}A` : `${count}`;
      for (const lexeme of lexemesOf(place)) this.#note(lexeme, position);
    }
    if (count >= MOST_WORDS || this.#characters >= MOST_CHARACTERS) this.full = true;
  }

  #note(lexeme: string, position: string): void {
    const seen = this.#lexemes.get(lexeme);
    if (seen === undefined) {
      this.#lexemes.set(lexeme, { positions: position, count: 1 });
      this.#characters += lexeme.length;
    } else {
      seen.positions += `,${position}`;
      if (++seen.count >= MOST_REPEATS) this.full = true;
    }
  }

  /** The next part, which starts with the end of this one. */
  nextPart(): Part {
    const next = new Part();
    const from = Math.max(0, this.#places.length - LONGEST_PHRASE);
    for (const [at, place] of this.#places.slice(from).entries()) next.add(place, from + at < this.#weighted);
    return next;
  }

  toString(): string {
    let literal = '';
    for (const [lexeme, { positions }] of this.#lexemes) literal += `'${lexeme}':${positions} `;
    return literal;
  }
}

interface Searchable {
  title: string;
  summary: string;
  text: string;
}

export interface DocumentPart {
  part: number;
  /** It is the only part. */
  whole: boolean;
  /** A tsvector literal. */
  words: string;
}

/** One part or more. A title and a summary weigh more than the text. */
export function* partsOf({ title, summary, text }: Searchable): Generator<DocumentPart> {
  const fields: { places: Iterable<Place>; isWeighted: boolean }[] = [
    { places: [...wordsOf(title), null], isWeighted: true },
    { places: [...wordsOf(summary), null], isWeighted: true },
    { places: wordsOf(text), isWeighted: false },
  ];
  let part = 0;
  let open = new Part();
  for (const { places, isWeighted } of fields) {
    for (const place of places) {
      if (open.full) {
        yield { part: part++, whole: false, words: open.toString() };
        open = open.nextPart();
      }
      open.add(place, isWeighted);
    }
  }
  yield { part, whole: part === 0, words: open.toString() };
}

/** The searchable text of an output: its values. Keys are left out, since every record has the same ones. */
export function summaryText(output: Json): string {
  if (output === null) return '';
  if (typeof output !== 'object') return String(output);
  return Object.values(output).map(summaryText).filter(Boolean).join(' · ');
}
