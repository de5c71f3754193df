/** Where a phrase is in one window. */

import { usageError } from '../../core/errors.js';
import { escapeRegExp } from '../../core/text/clip.js';
import type { Section } from '../../schema/calls/shown-window.js';
import type { Origin } from '../../schema/calls/window.js';
import { readable, tokensIn } from './sections.js';

export interface PhraseMatch {
  copies: number;
  /** The origins of the sections in which the matches begin. */
  origins: Origin[];
  /** It is in the window's latest statement of the rules. */
  restated: boolean;
  /** Where its last copy begins: 0 is the start of the window and 1 its end. */
  depth: number;
  /** About how many tokens the model reads after that copy. */
  tokensAfter: number;
}

/** The origins of a window's closing blocks. If it restates the rules, they come last. */
const CLOSING: Origin[] = ['instruction', 'next', 'rules'];

/** Finds the phrase whatever its case, and however its words are spaced or wrapped. */
export function patternOf(phrase: string): RegExp {
  const words = phrase.split(/\s+/).filter(Boolean);
  if (words.length === 0)
    throw usageError('bad-usage', 'There is no phrase to look for.', 'Give some text, in quotes.');
  return new RegExp(words.map(escapeRegExp).join('\\s+'), 'giu');
}

/** `known` keeps the readable form of sections between windows that share them. */
export function findPhrase(
  pattern: RegExp,
  sections: Section[],
  known = new Map<Section['text'], string>(),
): PhraseMatch | null {
  const texts = sections.map((section) => {
    if (section.origin !== 'tools' && section.origin !== 'reply') return section.text;
    const text = known.get(section.text) ?? readable(section);
    known.set(section.text, text);
    return text;
  });
  const origins = new Set<Origin>();
  let last: { section: Section; at: number; from: number; to: number } | undefined;
  let [copies, at, start] = [0, 0, 0];
  for (const { index, 0: found } of texts.join('').matchAll(pattern)) {
    while (index >= start + (texts[at]?.length ?? 0)) start += texts[at++]?.length ?? 0;
    const [section, length] = [sections[at] as Section, texts[at]?.length ?? 1];
    last = { section, at, from: (index - start) / length, to: (index + found.length - start) / length };
    origins.add(section.origin);
    copies++;
  }
  if (last === undefined) return null;
  const [before, all] = [tokensIn(sections.slice(0, last.at)), tokensIn(sections)];
  return {
    copies,
    origins: [...origins],
    restated:
      last.section.origin === 'rules' &&
      last.at === sections.findLastIndex(({ origin }) => CLOSING.includes(origin)),
    depth: Math.round((1000 * (before + last.from * last.section.tokens)) / all) / 1000,
    tokensAfter: Math.max(0, Math.round(all - before - last.to * last.section.tokens)),
  };
}
