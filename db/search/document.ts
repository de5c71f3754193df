import type { Json } from '../../schema/record.js';
import { lexemesOf, wordsOf } from './words.js';

/** Parts overlap by this many words, so a phrase no longer than this lies whole in one of them. */
export const LONGEST_PHRASE = 64;

// A tsvector silently drops a lexeme's positions past the 255th, and refuses to grow past 1 MB.
const MOST_REPEATS = 250;
const MOST_WORDS = 8000;
const MOST_CHARACTERS = 200_000;

interface Place {
  lexemes: string[];
  weight: 'A' | '';
}

class Part {
  readonly places: Place[] = [];
  full = false;
  readonly #positions = new Map<string, string[]>();
  #characters = 0;

  add(place: Place): void {
    const position = this.places.push(place) + place.weight;
    for (const lexeme of place.lexemes) {
      const positions = this.#positions.get(lexeme);
      if (positions === undefined) {
        this.#positions.set(lexeme, [position]);
        this.#characters += lexeme.length;
      } else if (positions.push(position) >= MOST_REPEATS) this.full = true;
    }
    if (this.places.length >= MOST_WORDS || this.#characters >= MOST_CHARACTERS) this.full = true;
  }

  toString(): string {
    let literal = '';
    for (const [lexeme, positions] of this.#positions) literal += `'${lexeme}':${positions.join(',')} `;
    return literal;
  }
}

export interface Searchable {
  title: string;
  summary: string;
  text: string;
}

/** One tsvector literal or more. A title and a summary weigh more than the text. */
export function partsOf({ title, summary, text }: Searchable): string[] {
  const literals: string[] = [];
  let part = new Part();
  function add(place: Place): void {
    if (part.full) {
      literals.push(part.toString());
      const overlap = part.places.slice(-LONGEST_PHRASE);
      part = new Part();
      for (const repeated of overlap) part.add(repeated);
    }
    part.add(place);
  }
  for (const heading of [title, summary]) {
    for (const word of wordsOf(heading)) add({ lexemes: lexemesOf(word), weight: 'A' });
    // A gap, so that no phrase runs from one field into the next.
    add({ lexemes: [], weight: '' });
  }
  for (const word of wordsOf(text)) add({ lexemes: lexemesOf(word), weight: '' });
  return [...literals, part.toString()];
}

/** What is searched of an output: its values. Its keys are the same in every record. */
export function summaryText(output: Json): string {
  if (output === null) return '';
  if (typeof output !== 'object') return String(output);
  return Object.values(output).map(summaryText).filter(Boolean).join(' · ');
}
