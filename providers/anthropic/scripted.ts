/** The server's side of the Messages API, as far as a scripted agent needs it. */
import type Anthropic from '@anthropic-ai/sdk';
import { estimateTokens } from '../../core/text/tokens.js';
import { LAST_TURN } from '../../core/windows/agent-ending.js';

export interface ScriptedCall {
  tool: string;
  input?: object;
}

export interface ScriptedWindow {
  turn: number;
  /** All that the model reads but the tools' definitions, in order. */
  text: string;
  /** The results of the turn before. Empty at the start of a stint. */
  results: string[];
  isFirstOfStint: boolean;
  isLastOfStint: boolean;
  /** Estimated. */
  tokens: number;
  /** As it was sent. */
  request: unknown;
}

function blocksOf({
  content,
}: {
  content: string | Anthropic.ContentBlockParam[];
}): Anthropic.ContentBlockParam[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

function textOf(block: Anthropic.ContentBlockParam): string {
  if (block.type === 'tool_use') return `${block.name} ${JSON.stringify(block.input)}`;
  return block.type === 'text' ? block.text : block.type === 'tool_result' ? String(block.content) : '';
}

export function scriptedWindow(turn: number, request: unknown): ScriptedWindow {
  const { system = '', messages, tools } = request as Anthropic.MessageCreateParams;
  const text = [{ content: system }, ...messages].flatMap(blocksOf).map(textOf).filter(Boolean).join('\n');
  const latest = messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .flatMap(blocksOf);
  return {
    turn,
    text,
    results: latest.filter(({ type }) => type === 'tool_result').map(textOf),
    isFirstOfStint: messages.length === 1,
    isLastOfStint: latest.some((block) => block.type === 'text' && block.text.includes(LAST_TURN)),
    tokens: estimateTokens(text + JSON.stringify(tools)),
    request,
  };
}

export function scriptedReply(
  { turn, tokens, request }: ScriptedWindow,
  move: ScriptedCall[] | string,
): object {
  const blocks =
    typeof move === 'string'
      ? [{ type: 'text', text: move }]
      : move.map(({ tool, input = {} }, at) => ({
          type: 'tool_use',
          id: `call_${turn}_${at}`,
          name: tool,
          input,
        }));
  return {
    id: `msg_${turn}`,
    type: 'message',
    role: 'assistant',
    model: (request as Anthropic.MessageCreateParams).model,
    // Signed thinking has Stint lay out its windows as it does for Claude.
    content: [{ type: 'thinking', thinking: '', signature: 'scripted' }, ...blocks],
    stop_reason: typeof move === 'string' ? 'end_turn' : 'tool_use',
    usage: { input_tokens: tokens, output_tokens: estimateTokens(JSON.stringify(blocks)) },
  };
}
