/** An agent's windows. Each is a pure function of its stint's rows, and the start of the next. */
import type { PastTurn } from '../../db/agent/stints.js';
import { requestSettings } from '../../providers/anthropic/encode.js';
import type { Brief } from '../../schema/batch/brief.js';
import { ANTHROPIC_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Content } from '../../schema/calls/reply.js';
import type { Block, Origin, Window } from '../../schema/calls/window.js';
import type { Json } from '../../schema/json.js';
import { requestsOf } from '../agent/reply.js';
import { gap, jsonGap } from './frame.js';

/** How a window ends, and whether it holds the reply before. */
export type Ending = Pick<PastTurn, 'closing' | 'follows'>;

export interface Asking {
  model: string;
  effort: Brief['effort'];
  maxTokens: number;
}

type Fields = { [key: string]: Json };

const CACHED = { cache_control: { type: 'ephemeral' } };

/**
 * Whether the model takes system messages in mid-conversation: Opus 4.8 and later, Fable, and the rest from 5.5.
 * A local server may answer to any name, so away from Anthropic's endpoint signed thinking must show that it is Claude.
 */
export function takesSystemMessages(model: string, endpoint: string, turns: PastTurn[]): boolean {
  const [, line, major, minor = 0] = /^claude-([a-z]+)-(\d+)(?:-(\d)\b)?/.exec(model) ?? [];
  const isRecent = line === 'fable' || Number(`${major}.${minor}`) >= (line === 'opus' ? 4.8 : 5.5);
  const isSigned = ({ reply }: PastTurn): boolean => reply.some((block) => Boolean(block.signature));
  return isRecent && (endpoint === ANTHROPIC_ENDPOINT || turns.some(isSigned));
}

export function agentWindow(head: Block[], turns: PastTurn[], ending: Ending, asking: Asking): Window {
  // Blocks are listed in the order in which their gaps are written.
  const blocks: Block[] = [];
  function add(...more: Block[]): Block[] {
    // The API refuses lone surrogates.
    blocks.push(...more.map(({ origin, text }) => ({ origin, text: text.toWellFormed() })));
    return more;
  }
  const text = (parts: Block[]): Fields => ({ type: 'text', text: gap(add(...parts)) });
  const part = (...origins: Origin[]): Block[] => head.filter(({ origin }) => origins.includes(origin));

  const tools = jsonGap(add(...part('tools')));
  const system = [{ ...text(part('system')), ...CACHED }];
  let content = [
    { ...text(part('brief', 'context')), ...CACHED },
    text(part('changes', 'checks', 'note', 'item')),
  ];
  const messages: Json[] = [{ role: 'user', content }];
  // A system message must come last or just before a reply, so it waits until the user's message is whole.
  const waiting: Block[][] = [];
  function addSystemMessage(): void {
    if (waiting.length > 0) messages.push({ role: 'system', content: waiting.splice(0).map(text) });
  }

  for (const [at, { closing, follows }] of [...turns, ending].entries()) {
    const before = turns[at - 1];
    if (before !== undefined && follows) {
      addSystemMessage();
      const reply = jsonGap(add({ origin: 'reply', text: replayOf(before.reply) }));
      content = requestsOf(before.reply, before.stopReason).flatMap(({ id }, position): Fields[] => {
        const toolCall = before.toolCalls[position];
        if (id === null || toolCall === undefined) return [];
        return [
          {
            type: 'tool_result',
            tool_use_id: gap(add({ origin: 'markup', text: id })),
            content: gap(add({ origin: 'result', text: toolCall.result })),
            ...(toolCall.failed && { is_error: true }),
          },
        ];
      });
      messages.push({ role: 'assistant', content: reply }, { role: 'user', content });
    }
    const [ofUser, ofSystem] = [
      closing.filter((block) => !block.system),
      closing.filter((block) => block.system),
    ];
    if (ofUser.length > 0) content.push(text(ofUser));
    if (ofSystem.length > 0) waiting.push(ofSystem);
    // A breakpoint looks back only 20 blocks, which one turn of many calls can fill; hence the one before.
    if (at >= turns.length - 1) Object.assign(content.at(-1) ?? {}, CACHED);
  }
  addSystemMessage();

  const { model, maxTokens, effort } = asking;
  const settings = requestSettings({ model, maxTokens, native: false }, effort, null);
  return { frame: JSON.stringify({ ...settings, tools, system, messages }), blocks, model, maxTokens };
}

/** Whole, thinking included, but for what the API gives and will not take back. */
function replayOf(reply: Content): string {
  const kept = reply.filter((block) => block.type !== 'text' || String(block.text ?? '').trim() !== '');
  return JSON.stringify(kept, (_key, value: Json) =>
    typeof value === 'string' ? value.toWellFormed() : value,
  );
}
