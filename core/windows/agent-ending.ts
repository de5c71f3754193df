/** How each of an agent's windows ends, and when its stint does. */

import type { AgentLimits } from '../../schema/agent/limits.js';
import type { Entry } from '../../schema/agent/note.js';
import type { EarlierTurn } from '../../schema/agent/turn.js';
import type { Block, ClosingBlock } from '../../schema/calls/window.js';
import { idOf } from '../agent/note.js';
import { callId, isReplayed, requestsOf } from '../agent/reply.js';
import { marginOf } from '../agent/window-size.js';
import { clip } from '../text/clip.js';
import { oneLine } from '../text/markdown.js';
import { estimateTokens } from '../text/tokens.js';
import type { Ending } from './agent.js';

/** The state that is restated at the end of each window. */
export interface Reminders {
  rules: string[];
  next: string | null;
  dropped: Entry[];
  /** The restart test has yet to be passed. */
  locked: boolean;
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
/** Unchanged rules are repeated in a system message after this many turns. */
const RESTATE_EVERY = 8;

const TEST =
  'Restart test: call recall with the ids of what the note has as done and as closed, and of what was dropped and why. You may read in the same turn. Tools that write are locked until you pass.';
const FINAL_TURN_PROMPT =
  'This is the last turn of this stint. Call note now with whatever the next stint must know, and its next step. Only note, ask and finish will run.';

/** Null when the stint is over. */
export function nextTurn(
  head: Block[],
  turns: EarlierTurn[],
  reminders: Reminders,
  { windowTokens, stintTurns }: AgentLimits,
): NextTurn | null {
  const before = turns.at(-1);
  if (before?.last) return null;
  const known = before?.windowTokens ?? tokensOf(head) + HIDDEN_TOKENS;
  function attempt(follows: boolean, last: boolean): NextTurn {
    const whole = closingOf(before === undefined ? null : feedbackOn(before, follows), reminders, last);
    // At a stint's start, and after a reply that only paused, there is no tool result, and a user message cannot be
    // empty.
    const isBare = before === undefined || (follows && before.requests === 0);
    const closing = reminders.takesSystem && !isBare ? withRulesOnlyWhenDue(whole, turns) : whole;
    const turn = follows && before ? before.replyTokens + ESTIMATE_MARGIN * resultTokens(before) : 0;
    return { closing, follows, last, tokens: Math.ceil(known + turn + ESTIMATE_MARGIN * tokensOf(closing)) };
  }

  const follows = before !== undefined && isReplayed(before.reply, before.stopReason);
  const margin = marginOf(windowTokens, tokensOf(closingOf(null, reminders, true)));
  const usual = attempt(follows, false);
  const due = reminders.restart || turns.length + 1 >= stintTurns;
  if (!due && usual.tokens <= windowTokens - margin) return usual;
  if (before === undefined) return null;
  // A turn too large for the window is left out of it, so that the model always gets a final turn to update the note.
  return [attempt(follows, true), attempt(false, true)].find(({ tokens }) => tokens <= windowTokens) ?? null;
}

export function tokensOf(blocks: Block[]): number {
  return blocks.reduce((sum, { text }) => sum + estimateTokens(text), 0);
}

function resultTokens({ toolCalls }: EarlierTurn): number {
  return toolCalls.reduce((sum, { result }) => sum + estimateTokens(result) + RESULT_MARKUP_TOKENS, 0);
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
function feedbackOn(turn: EarlierTurn, follows: boolean): string | null {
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
  feedback: string | null,
  { rules, next, dropped, locked }: Reminders,
  last: boolean,
): Block[] {
  const step = last ? FINAL_TURN_PROMPT : locked ? TEST : null;
  const paths = dropped.slice(-MOST_DROPPED).map((entry) => `${idOf(entry)} ${shorten(entry.text)}`);
  if (dropped.length > MOST_DROPPED) paths.push(`and ${dropped.length - MOST_DROPPED} more in the note`);
  const parts: [Block['origin'], string | false | null][] = [
    ['result', feedback],
    ['instruction', step],
    ['next', !last && (next === null ? 'Next: go on with the brief.' : `Next, as last noted: ${next}`)],
    ['next', paths.length > 0 && `Dropped, do not retry: ${paths.join('; ')}`],
    ['rules', rules.length > 0 && ['Rules:', ...rules].join('\n- ')],
  ];
  const present = parts.flatMap(([origin, text]) => (text ? [{ origin, text }] : []));
  return present.map(({ origin, text }, at) => ({
    origin,
    text: at < present.length - 1 ? `${text}\n` : text,
  }));
}

/**
 * A model that takes system messages may read text after each tool result as an injection. So it gets the rules in a
 * system message, and only when they are due. Text written by the model or a tool never goes into a system message.
 */
function withRulesOnlyWhenDue(closing: Block[], turns: EarlierTurn[]): ClosingBlock[] {
  const rulesIn = (blocks: Block[] = []): string | undefined =>
    blocks.find(({ origin }) => origin === 'rules')?.text;
  const lastStated = turns.slice(-RESTATE_EVERY).findLast((turn) => rulesIn(turn.closing) !== undefined);
  const isDue =
    closing.some(({ origin }) => origin === 'instruction') ||
    rulesIn(closing) !== rulesIn(lastStated?.closing);
  return closing.flatMap((block): ClosingBlock[] => {
    if (block.origin === 'result') return [block];
    return isDue && block.origin !== 'next' ? [{ ...block, system: true }] : [];
  });
}

function shorten(text: string): string {
  return clip(oneLine(text), 80);
}
