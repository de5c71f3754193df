/** How each of an agent's windows ends, and when its stint does. */

import type { AgentLimits } from '../../schema/agent/limits.js';
import type { Entry } from '../../schema/agent/note.js';
import type { EarlierTurn } from '../../schema/agent/turn.js';
import type { Block, ClosingBlock } from '../../schema/calls/window.js';
import { idOf } from '../agent/note.js';
import { callId, isReplayed, requestsOf } from '../agent/reply.js';
import { marginOf } from '../agent/window-size.js';
import { clip } from '../text/clip.js';
import { sum } from '../text/counts.js';
import { oneLine } from '../text/markdown.js';
import { estimateTokens } from '../text/tokens.js';
import type { Ending } from './agent.js';
import { contextBlock } from './agent-head.js';

/** The state that is restated at the end of each window. */
export interface Reminders {
  rules: string[];
  next: string | null;
  dropped: Entry[];
  /** The restart test has yet to be passed. */
  isTested: boolean;
  /** The item, as a tagged block. */
  item?: string;
  /** End the stint even if its window has room left. */
  restart: boolean;
  /** The model takes system messages in mid-conversation. */
  takesSystem?: boolean;
}

interface NextTurn extends Ending {
  last: boolean;
  /** The size of the window. */
  tokens: number;
}

/** The provider's own instructions for tools, and its markup around each result. */
const HIDDEN_TOKENS = 400;
const RESULT_MARKUP_TOKENS = 30;
/** Hashes and minified code take more tokens than the estimate. */
const ESTIMATE_MARGIN = 1.5;
const MOST_DROPPED = 8;
const MOST_LISTED = 5;

const TEST =
  'Restart test: call recall with why each dropped path was dropped, in your own words, and what you will do next. Get on with that in the same turn.';
export const LAST_TURN = 'This is the last turn of this stint.';
const FINAL_TURN_PROMPT = `${LAST_TURN} Make any edit that you are ready for, then call note with whatever the next stint must know, and its next step.`;
const MEND_NOTE = `${LAST_TURN} Call note again, to put right what it refused.`;
const COPY_ORDER = 'Copy names, numbers and quotations from the item above, not from memory.';
/** The item is given again once this many tokens, or four times its own, have come after it. */
const ITEM_DISTANCE = 400;

/** Null when the stint is over. */
export function nextTurn(
  head: Block[],
  turns: EarlierTurn[],
  given: Reminders,
  { windowTokens, stintTurns }: AgentLimits,
): NextTurn | null {
  const before = turns.at(-1);
  // Only its writer can mend a note, so a last turn whose note was refused is followed by one more.
  const mends = before?.last === true && !turns.at(-2)?.last && hasRefusedNote(before);
  if (before?.last && !mends) return null;
  const known = before?.windowTokens ?? tokensOf(head) + HIDDEN_TOKENS;
  const reminders = { ...given, item: undefined };

  function attempt(follows: boolean, step: string | null): NextTurn {
    const turn = follows && before ? before.replyTokens + ESTIMATE_MARGIN * resultTokens(before) : 0;
    const item = step === null && isItemDue(given.item, turns, known + turn) ? given.item : undefined;
    const whole = closingOf(
      before === undefined ? [] : feedbackOn(before, follows),
      { ...reminders, item },
      step,
    );
    // At a stint's start, and after a reply that only paused, there is no tool result, and a user message cannot be
    // empty.
    const isBare = before === undefined || (follows && before.requests === 0);
    const closing = reminders.takesSystem && !isBare ? inSystemMessage(whole) : whole;
    const tokens = Math.ceil(known + turn + ESTIMATE_MARGIN * tokensOf(closing));
    return { closing, follows, last: step !== null, tokens };
  }

  const follows = before !== undefined && isReplayed(before.reply, before.stopReason);
  const fits = ({ tokens }: NextTurn): boolean => tokens <= windowTokens;
  if (mends) return [attempt(true, MEND_NOTE)].find(fits) ?? null;
  const margin = marginOf(windowTokens, tokensOf(closingOf([], reminders, FINAL_TURN_PROMPT)));
  const usual = attempt(follows, null);
  const due = reminders.restart || turns.length + 1 >= stintTurns;
  if (!due && usual.tokens <= windowTokens - margin) return usual;
  if (before === undefined) return null;
  // A turn too large for the window is left out of it, so that the model always gets a final turn to update the note.
  return [attempt(follows, FINAL_TURN_PROMPT), attempt(false, FINAL_TURN_PROMPT)].find(fits) ?? null;
}

function hasRefusedNote({ toolCalls }: EarlierTurn): boolean {
  return toolCalls.findLast(({ tried }) => tried.startsWith('note '))?.failed === true;
}

function isItemDue(item: string | undefined, turns: EarlierTurn[], tokens: number): boolean {
  const stated = turns.findLast(({ closing }) => closing.some(({ origin }) => origin === 'item')) ?? turns[0];
  return (
    item !== undefined &&
    stated !== undefined &&
    tokens - stated.windowTokens > Math.max(ITEM_DISTANCE, 4 * estimateTokens(item))
  );
}

export function tokensOf(blocks: Block[]): number {
  return blocks.reduce((sum, { text }) => sum + estimateTokens(text), 0);
}

function resultTokens({ toolCalls }: EarlierTurn): number {
  return sum(toolCalls, ({ result }) => estimateTokens(result) + RESULT_MARKUP_TOKENS);
}

/** How many characters the turn's next result may take, so that its results together fit the window. */
export function roomForResult(turn: EarlierTurn, closingTokens: number, windowTokens: number): number {
  const closing = ESTIMATE_MARGIN * closingTokens + 100;
  const left =
    windowTokens - turn.windowTokens - turn.replyTokens - closing - ESTIMATE_MARGIN * resultTokens(turn);
  const waiting = turn.requests - turn.toolCalls.filter(({ state }) => state === 'done').length;
  return Math.max(300, Math.floor((2 * left) / Math.max(1, waiting)) - 4 * RESULT_MARKUP_TOKENS);
}

/** What the model must be told of its last turn, beyond the results of its calls. */
function feedbackOn(turn: EarlierTurn, follows: boolean): Block[] {
  const text = remarkOn(turn, follows);
  const instructions = turn.toolCalls.flatMap(({ context }) => context ?? []).map(contextBlock);
  return [...(text ? [{ origin: 'result', text } as const] : []), ...instructions];
}

function remarkOn(turn: EarlierTurn, follows: boolean): string | null {
  const requests = requestsOf(turn.reply, turn.stopReason);
  if (follows) return requests[0]?.id === null ? (turn.toolCalls[0]?.result ?? null) : null;
  if (requests.length > 0) {
    const calls = turn.toolCalls
      .slice(-MOST_LISTED)
      .map(
        (toolCall) => `${callId(toolCall)} ${shorten(toolCall.tried)}: ${toolCall.failed ? 'failed' : 'ok'}`,
      );
    return ['Your last turn is too large to show again. Its last calls were:', ...calls].join('\n');
  }
  if (turn.stopReason === 'max_tokens')
    return 'Your last reply was cut off at its length limit, so none of it was used. Take a smaller step.';
  return 'Your last reply was empty or incomplete, so none of it was used.';
}

function closingOf(
  feedback: Block[],
  { rules, next, dropped, isTested, item }: Reminders,
  lastStep: string | null,
): Block[] {
  const last = lastStep !== null;
  const step = lastStep ?? (isTested ? TEST : null);
  const paths = dropped.slice(-MOST_DROPPED).map((entry) => `${idOf(entry)} ${shorten(entry.text)}`);
  if (dropped.length > MOST_DROPPED) paths.push(`and ${dropped.length - MOST_DROPPED} more in the note`);
  const parts: [Block['origin'], string | false | null][] = [
    ['item', item ?? null],
    ['instruction', item !== undefined && COPY_ORDER],
    ['instruction', step],
    ['next', !last && (next === null ? 'Next: go on with what was asked.' : `Next, as last noted: ${next}`)],
    ['next', paths.length > 0 && `Dropped, do not retry: ${paths.join('; ')}`],
    ['rules', rules.length > 0 && ['Rules:', ...rules].join('\n- ')],
  ];
  const present = [...feedback, ...parts.flatMap(([origin, text]) => (text ? [{ origin, text }] : []))];
  return present.map(({ origin, text }, at) => ({
    origin,
    text: at < present.length - 1 ? `${text}\n` : text,
  }));
}

/**
 * A model that takes system messages may read instructions after a tool result as an injection, so it gets them in a
 * system message. Text written by the model or a tool never goes into one.
 */
function inSystemMessage(closing: Block[]): ClosingBlock[] {
  return closing
    .filter(({ origin }) => origin !== 'next')
    .map((block) =>
      block.origin === 'result' || block.origin === 'item' ? block : { ...block, system: true },
    );
}

function shorten(text: string): string {
  return clip(oneLine(text), 80);
}
