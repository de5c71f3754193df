/** The baseline: one long conversation, in which the model numbers its own lines. */
import type Anthropic from '@anthropic-ai/sdk';
import { SUMMARY_BRIEF } from '../../core/templates/brief.js';
import { estimateTokens } from '../../core/text/tokens.js';
import { CONTEXT_TOKENS } from '../../test/real/llama.js';
import { ask, type Item, type Lab } from './lab.js';

export const TOKENS_A_LINE = 80;

const SYSTEM = [
  SUMMARY_BRIEF.text,
  'Each line from the user is one message. Reply with one line for each message, in order: its number in',
  'square brackets, then a summary of at most 25 words. Keep count yourself, over the whole conversation.',
  'Never skip a message or use a number twice.',
].join(' ');

/** Worked turns open the conversation, so that the model has seen the form and the count under way. */
const EXAMPLES = [
  ['Could you tell me when the next train to Leeds leaves?', 'Asks when the next train to Leeds leaves.'],
  ['I tried restarting the router but the light is still red.', 'Restarting the router did not help.'],
  ['Thanks so much, that recipe turned out really well!', 'Says that the recipe turned out well.'],
  ['We can offer you a refund or a new pair in size 9.', 'Offers a refund or a new pair in size 9.'],
  ['Is it safe to give a dog a small piece of cheese?', 'Asks whether cheese is safe for dogs.'],
  ['Let us move the meeting to Friday, I am away until then.', 'Proposes moving the meeting to Friday.'],
  ['Your parcel was left with the neighbour at number 12.', 'The parcel is with a neighbour.'],
  ['I would rather have the blue one, if you still have it.', 'Prefers the blue one.'],
  ['How do I export my contacts from the old phone?', 'Asks how to export contacts.'],
  ['No, that price is too high for me. Would you take 40?', 'Declines the price and offers 40.'],
] as const;

export const FIRST_NUMBER = EXAMPLES.length + 1;

export interface Turn {
  records: number;
  reply: string;
  /** Whether the older half of the conversation was dropped to make room for this turn. */
  trimmed: boolean;
}

export async function converse(lab: Lab, records: Item[], perTurn: number): Promise<Turn[]> {
  const numbered = EXAMPLES.map(([text, summary], at) => ({ text, line: `[${at + 1}] ${summary}` }));
  let history = inGroups(numbered, perTurn).map((group): Anthropic.MessageParam[] => [
    question(group),
    { role: 'assistant', content: group.map(({ line }) => line).join('\n') },
  ]);
  const turns: Turn[] = [];
  let used = 0;
  for (const group of inGroups(records, perTurn)) {
    const asked = question(group);
    const longest = TOKENS_A_LINE * group.length;
    // The instructions and the latest turns stay, so the model can always see the number that it has reached.
    const trimmed = used + estimateTokens(JSON.stringify(asked)) + longest > CONTEXT_TOKENS;
    if (trimmed) history = history.slice(history.length >> 1);
    const messages = [...history.flat(), asked];
    const { text, tokens } = await ask(lab, { system: SYSTEM, messages, max_tokens: longest });
    history.push([asked, { role: 'assistant', content: text }]);
    turns.push({ records: group.length, reply: text, trimmed });
    used = tokens;
  }
  return turns;
}

function question(group: { text: string }[]): Anthropic.MessageParam {
  return { role: 'user', content: group.map(({ text }) => text).join('\n') };
}

function inGroups<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) =>
    items.slice(at * size, (at + 1) * size),
  );
}
