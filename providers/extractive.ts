import { setImmediate } from 'node:timers/promises';
import { type Model, NO_USAGE } from '../schema/calls/reply.js';

const MOST_CHARACTERS = 200;

const STOP_WORDS = new Set(
  `a about after all also am an and any are as at be because been but by can could did do does for from had has
  have he her here him his how i if in into is it its just may me more most my no not of on one or other our out
  she should so some such than that the their them then there these they this those to up us was we were what
  when where which while who why will with would you your`.split(/\s+/),
);

/** Han, kana and Thai have no spaces between words, so each of their characters counts as one. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}]+/gu;

/** A full stop ends a sentence unless it follows an initial or a common abbreviation, or lower case follows. */
const SENTENCE_END =
  /(?<=[。！？])|(?<=[.!?]["”’)]?)(?<!\b(?:[A-Z]|Mr|Mrs|Ms|Dr|St|vs|e\.g|i\.e|al)\.) (?!\p{Ll})/u;

/** The built-in model. It reads only the record, so it ignores any instruction. */
export const extractiveModel: Model = async (window) => {
  // Lets heartbeats and commits through between records.
  await setImmediate();
  const record = window.blocks.filter((block) => block.origin === 'record').map((block) => block.text);
  const text = bestSentence(record.join('\n\n'));
  return {
    kind: 'completion',
    text,
    content: [{ type: 'text', text }],
    stopReason: 'end_turn',
    usage: NO_USAGE,
  };
};

/** The sentence whose words the rest of the text repeats most, favouring early ones and whole ones. */
export function bestSentence(text: string): string {
  const sentences = splitSentences(text).map((sentence) => ({ sentence, terms: termsOf(sentence) }));
  const spread = new Map<string, number>();
  for (const { terms } of sentences) for (const term of terms) spread.set(term, (spread.get(term) ?? 0) + 1);

  let best = { sentence: text.trim().replace(/\s+/g, ' '), score: 0 };
  for (const [position, { sentence, terms }] of sentences.entries()) {
    const weight = terms.reduce((sum, term) => sum + 1 + Math.log(spread.get(term) ?? 1), 0);
    const centrality = weight / (terms.length + 4);
    const lead = 1 + 0.5 / (1 + position);
    const fits = sentence.length <= MOST_CHARACTERS && !sentence.endsWith(':') ? 1 : 0.8;
    const score = centrality * lead * fits;
    if (score > best.score) best = { sentence, score };
  }
  return shorten(best.sentence);
}

function splitSentences(text: string): string[] {
  return text
    .replace(/```[\s\S]*?```/g, '\n\n')
    .split(/\n[ \t\r]*\n|\n(?=[ \t]*(?:[-*#>[]|\d+[.)] |[\p{L} ]{1,20}: ))/u)
    .map((paragraph) =>
      paragraph
        .replace(/\s+/g, ' ')
        .trim()
        .replace(/^(?:[-*#>]+|\d+[.)]|user:|assistant:) /, ''),
    )
    .flatMap((paragraph) => paragraph.split(SENTENCE_END))
    .map((sentence) => sentence.trim())
    .filter((sentence) => sentence !== '');
}

function termsOf(sentence: string): string[] {
  const words = (sentence.toLowerCase().match(WORD) ?? []).filter((word) => !STOP_WORDS.has(word));
  return [...new Set(words.map((word) => (word.length > 4 ? word.replace(/(?:ing|ed|s)$/, '') : word)))];
}

function shorten(sentence: string): string {
  if (sentence.length <= MOST_CHARACTERS) return sentence;
  const start = sentence.slice(0, MOST_CHARACTERS).replace(/\s\S{0,30}$|[\ud800-\udbff]$/, '');
  return `${start}…`;
}
