/**
 * Text to lexemes. Postgres's own parser is not used: what it makes of a text depends on the database's locale,
 * it drops stop words, and it takes a sentence of Chinese for one word.
 */
import { stem } from 'porter2';

/** Part of every document's hash. Raise it when the lexemes of any text change. */
export const WORDS_VERSION = 1;

export interface Word {
  /** Offsets into the text, in UTF-16 code units. */
  start: number;
  end: number;
  /** Without case or accents. Never holds a quote or a backslash. */
  form: string;
  /** `~` and the English stem, where that differs from the form. */
  stem: string | null;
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
const WORD = new RegExp(
  String.raw`(?=[\p{L}\p{N}])(?:(${UNSPACED}${MARK}{0,8})|${LANGUAGE_NAME}|${RUN})|\p{Extended_Pictographic}`,
  'uy',
);

const LAST_ASCII = 127;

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
/** Keeps a pair within the 2,046 bytes of a lexeme, however its characters expand. */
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

const MOST_REMEMBERED = 100_000;
const spellings = new Map<string, Spelling>();

function spellingOf(typed: string): Spelling {
  let spelling = spellings.get(typed);
  if (spelling === undefined) {
    const form = fold(typed);
    const root = /^[a-z]{3,}$/.test(form) ? stem(form) : form;
    spelling = { form, stem: root === form ? null : `~${root}` };
    if (spellings.size >= MOST_REMEMBERED) spellings.clear();
    spellings.set(typed, spelling);
  }
  return spelling;
}

function isPlain(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || (code >= 48 && code <= 57);
}

/** Where the word at `start` ends, if it is all ASCII and nothing that follows could belong to it. */
function plainEnd(text: string, start: number): number | null {
  let end = start;
  while (end < text.length && end - start < LONGEST_RUN && isPlain(text.charCodeAt(end))) end++;
  const next = end < text.length ? text.charCodeAt(end) : 0;
  return next > LAST_ASCII || (end === start + 1 && (text[end] === '+' || text[end] === '#')) ? null : end;
}

/** Most words are ASCII, and are found without the pattern, which is several times slower. */
export function* wordsOf(text: string): Generator<Word> {
  let held: Word | undefined;
  let heldUnspaced = false;
  for (let at = 0; at < text.length; ) {
    const start = at;
    let end = plainEnd(text, start);
    let unspaced = false;
    if (end === null) {
      WORD.lastIndex = start;
      const match = WORD.exec(text);
      end = start + (match?.[0].length ?? 0);
      unspaced = match?.[1] !== undefined;
    }
    if (end === start) {
      at += (text.codePointAt(start) ?? 0) > 0xffff ? 2 : 1;
      continue;
    }
    at = end;
    const { form, stem } = spellingOf(text.slice(start, end));
    if (form === '') continue;
    if (held !== undefined) {
      if (unspaced && heldUnspaced && held.end === start) held.pair = held.form + form;
      yield held;
    }
    held = { start, end, form, stem, pair: null };
    heldUnspaced = unspaced;
  }
  if (held !== undefined) yield held;
}

export function lexemesOf({ form, stem, pair }: Word): string[] {
  const other = stem ?? pair;
  return other === null ? [form] : [form, other];
}
