/** An agent's windows. Each is a pure function of its stint's rows, and the start of the next. */
import type { PastTurn } from '../../db/agent/stints.js';
import { type Content, requestsOf } from '../../schema/agent/reply.js';
import type { Brief } from '../../schema/brief.js';
import type { Json } from '../../schema/record.js';
import { type Block, gap, jsonGap, type Origin, type Window } from '../../schema/window.js';
import { requestSettings } from '../model/settings.js';

/** How a window ends, and whether it holds the reply before. */
export type Ending = Pick<PastTurn, 'closing' | 'follows'>;

export interface Asking {
  model: string;
  effort: Brief['effort'];
  maxTokens: number;
}

const CACHED = { cache_control: { type: 'ephemeral' } };

export function agentWindow(head: Block[], turns: PastTurn[], ending: Ending, asking: Asking): Window {
  // Blocks are listed in the order in which their gaps are written.
  const blocks: Block[] = [];
  function add(...more: Block[]): Block[] {
    // The API refuses lone surrogates.
    blocks.push(...more.map(({ origin, text }) => ({ origin, text: text.toWellFormed() })));
    return more;
  }
  const text = (parts: Block[], cached: boolean): Json => ({
    type: 'text',
    text: gap(add(...parts)),
    ...(cached && CACHED),
  });
  const part = (...origins: Origin[]): Block[] => head.filter(({ origin }) => origins.includes(origin));

  const tools = jsonGap(add(...part('tools')));
  const system = [text(part('system'), true)];
  const evidence = part('changes', 'checks', 'note', 'item');
  let content = [text(part('brief', 'context'), true), text(evidence, false)];
  const messages: Json[] = [{ role: 'user', content }];

  for (const [at, { closing, follows }] of [...turns, ending].entries()) {
    const before = turns[at - 1];
    if (before !== undefined && follows) {
      const reply = jsonGap(add({ origin: 'reply', text: replayOf(before.reply) }));
      content = requestsOf(before.reply, before.stopReason).flatMap(({ id }, position): Json[] => {
        const action = before.actions[position];
        if (id === null || action === undefined) return [];
        return [
          {
            type: 'tool_result',
            tool_use_id: gap(add({ origin: 'markup', text: id })),
            content: gap(add({ origin: 'result', text: action.result })),
            ...(action.failed && { is_error: true }),
          },
        ];
      });
      messages.push({ role: 'assistant', content: reply }, { role: 'user', content });
    }
    // A breakpoint looks back only 20 blocks, which one turn of many calls can fill; hence the one before.
    content.push(text(closing, at >= turns.length - 1));
  }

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
