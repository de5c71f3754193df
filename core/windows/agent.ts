/** An agent's windows. Each is a pure function of its stint's rows, and is a prefix of the next window. */

import type { EarlierTurn } from '../../schema/agent/turn.js';
import type { Message, Prompt, ResultPart, TextPart, ToolSpec } from '../../schema/calls/prompt.js';
import type { Block, Origin } from '../../schema/calls/window.js';
import { requestsOf } from '../agent/reply.js';

/** How a window ends, and whether it includes the previous reply. */
export type Ending = Pick<EarlierTurn, 'closing' | 'follows'>;

export function agentPrompt(
  head: Block[],
  turns: EarlierTurn[],
  ending: Ending,
  settings: Pick<Prompt, 'model' | 'maxTokens' | 'effort'>,
): Prompt {
  const text = (blocks: Block[]): TextPart => ({ type: 'text', blocks });
  const part = (...origins: Origin[]): Block[] => head.filter(({ origin }) => origins.includes(origin));
  let parts: (TextPart | ResultPart)[] = [
    { ...text(part('brief', 'context')), cached: true },
    text(part('changes', 'checks', 'note', 'item')),
  ];
  const messages: Message[] = [{ role: 'user', parts }];
  // A system message must come last or just before a reply, so it waits until the user's message is whole.
  const waiting: TextPart[] = [];
  function addSystemMessage(): void {
    if (waiting.length > 0) messages.push({ role: 'system', parts: waiting.splice(0) });
  }

  for (const [at, { closing, follows }] of [...turns, ending].entries()) {
    const before = turns[at - 1];
    if (before !== undefined && follows) {
      addSystemMessage();
      parts = resultsOf(before);
      messages.push({ role: 'assistant', content: before.reply }, { role: 'user', parts });
    }
    const [ofUser, ofSystem] = [
      closing.filter((block) => !block.system),
      closing.filter((block) => block.system),
    ];
    if (ofUser.length > 0) parts.push(text(ofUser));
    if (ofSystem.length > 0) waiting.push(text(ofSystem));
    // A cache breakpoint looks back only 20 parts, which one turn with many calls can exceed. So the previous turn gets
    // a breakpoint too.
    if (at >= turns.length - 1) Object.assign(parts.at(-1) ?? {}, { cached: true });
  }
  addSystemMessage();
  const tools: ToolSpec[] = part('tools').flatMap((block) => JSON.parse(block.text));
  return { ...settings, tools, system: { ...text(part('system')), cached: true }, messages };
}

function resultsOf({ reply, stopReason, toolCalls }: EarlierTurn): ResultPart[] {
  return requestsOf(reply, stopReason).flatMap(({ id }, position): ResultPart[] => {
    const call = toolCalls[position];
    return id === null || call === undefined
      ? []
      : [{ type: 'result', callId: id, text: call.result, failed: call.failed }];
  });
}
