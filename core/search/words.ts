/**
 * Text to words and terms. Postgres's own parser is not used: what it makes of a text depends on the database's locale, it
 * drops stop words, and it takes a sentence of Chinese for one word. Intl.Segmenter is about six times slower, and
 * splits text differently from the stored index.
 */
import { stem } from 'porter2';

export interface Word {
  /** Offsets into the text, in UTF-16 code units. */
  start: number;
  end: number;
  /** Without case or accents. */
  form: string;
  /** The form's English (Snowball) stem, or the form itself. */
  stem: string;
  /** In a script without spaces, where each character is a word: this one and the next. */
  pair: string | null;
}

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}ーｰ〆]`;
/** With the half-width voicing marks, and the vowels and finals of decomposed Hangul. */
const MARK = String.raw`[\p{M}\uff9e\uff9f\u1160-\u11ff]`;
/** A longer run, such as a hash, becomes several words, and a search for it becomes the phrase of them. */
const LONGEST_RUN = 64;
const RUN = String.raw`(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}\u00ad]){1,${LONGEST_RUN}}`;
const LANGUAGE_NAME = String.raw`[cCfF](?:\+\+|#)(?![\p{L}\p{N}])`;
/** Only a shortcut: `RUN` would match the same, but more slowly. */
const ASCII_WORD = String.raw`[a-zA-Z\d]{1,${LONGEST_RUN}}(?![a-zA-Z\d+#]|[^\0-\x7f])`;
const WORD = new RegExp(
  String.raw`${ASCII_WORD}|(?=[\p{L}\p{N}])(?:(${UNSPACED}${MARK}{0,8})|${LANGUAGE_NAME}|${RUN})|\p{Extended_Pictographic}`,
  'gu',
);

/** Accents, Hebrew and Arabic vowel points and variation selectors. Other marks spell a different word. */
const ACCENTS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|\u0670|\u0640|\p{Variation_Selector}/gu;
const NOT_OF_A_WORD = /[^\p{L}\p{N}\p{M}\p{Extended_Pictographic}+#]/gu;
const PLAIN_LETTERS: Record<string, string> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ı: 'i',
  ς: 'σ',
};
/** Bounds a term's size, however its characters expand. */
const LONGEST_FORM = 200;

function fold(typed: string): string {
  return typed
    .normalize('NFKD')
    .toLowerCase()
    .replace(ACCENTS, '')
    .replace(NOT_OF_A_WORD, '')
    .replace(/[ßæœøłđıς]/g, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .normalize('NFC')
    .slice(0, LONGEST_FORM)
    .toWellFormed();
}

type Spelling = Pick<Word, 'form' | 'stem'>;

const CACHE_SIZE = 100_000;
const spellings = new Map<string, Spelling>();

function spellingOf(typed: string): Spelling {
  let spelling = spellings.get(typed);
  if (spelling === undefined) {
    const form = fold(typed);
    spelling = { form, stem: /^[a-z]{3,}$/.test(form) ? stem(form) : form };
    if (spellings.size >= CACHE_SIZE) spellings.clear();
    spellings.set(typed, spelling);
  }
  return spelling;
}

function nextWord(text: string, from: number): RegExpExecArray | null {
  WORD.lastIndex = from;
  return WORD.exec(text);
}

export function* wordsOf(text: string): Generator<Word> {
  // Each word is yielded one step late, because its `pair` needs the next word.
  let previous: Word | undefined;
  let previousUnspaced = false;
  // matchAll would copy the pattern for each text, which costs more than a short text does.
  for (let match = nextWord(text, 0); match !== null; match = nextWord(text, match.index + match[0].length)) {
    const { 0: typed, 1: unspaced, index: start } = match;
    const { form, stem } = spellingOf(typed);
    if (form === '') continue;
    if (previous !== undefined) {
      if (unspaced && previousUnspaced && previous.end === start) previous.pair = previous.form + form;
      yield previous;
    }
    previous = { start, end: start + typed.length, form, stem, pair: null };
    previousUnspaced = unspaced !== undefined;
  }
  if (previous !== undefined) yield previous;
}
