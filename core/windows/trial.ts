/** A probe's windows: a document with facts planted in it, then a question. */

import type { Brief } from '../../schema/batch/brief.js';
import type { Prompt } from '../../schema/calls/prompt.js';
import type { Block } from '../../schema/calls/window.js';
import type { Fact, Puzzle } from '../probe/puzzles.js';
import { sum } from '../text/counts.js';
import { userMessage } from './batch.js';

const PREAMBLE = 'You are given a document, and then a request about it.';

type Asking = Pick<Puzzle, 'facts' | 'question' | 'restated'>;

/** Nothing is marked for the prompt cache, since no two trials share enough to pay for a write. */
export function trialPrompt(
  { model, effort }: Brief,
  { facts, question, restated }: Asking,
  passages: string[],
  maxTokens: number,
): Prompt {
  const system: Block[] = [{ origin: 'system', text: PREAMBLE }];
  const user: Block[] = [
    { origin: 'markup', text: '<document>\n' },
    ...withFactsInserted(facts, passages),
    { origin: 'markup', text: '\n</document>\n\n' },
    { origin: 'instruction', text: question },
    ...(restated === undefined ? [] : [{ origin: 'rules' as const, text: `\n\n${restated}` }]),
  ];
  return {
    model,
    maxTokens,
    effort,
    system: { type: 'text', blocks: system },
    messages: [userMessage(user)],
  };
}

/** Inserts each fact at the first break between passages at or after its depth. */
function withFactsInserted(facts: Fact[], passages: string[]): Block[] {
  const total = sum(passages, (passage) => passage.length);
  const blocks: Block[] = [];
  let [next, passed] = [0, 0];
  function fillTo(depth: number): void {
    const from = next;
    while (next < passages.length && 100 * passed < depth * total) passed += passages[next++]?.length ?? 0;
    if (next > from) blocks.push({ origin: 'context', text: passages.slice(from, next).join('') });
  }
  for (const { text, depth } of [...facts].sort((a, b) => a.depth - b.depth)) {
    fillTo(depth);
    blocks.push({ origin: 'record', text: `${text} ` });
  }
  fillTo(100);
  return blocks;
}
