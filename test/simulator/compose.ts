import type { ContentBlock, Message, StopReason } from '@anthropic-ai/sdk/resources/messages';
import { defaultContent } from './answer.js';
import type { CacheUse } from './cache.js';
import type { Call } from './log.js';
import { CHARS_PER_TOKEN, tokensIn } from './prompt.js';
import type { MessageReply, ReplyBlock } from './replies.js';
import { thinkingBlock, thinkingTokens } from './thinking.js';
import type { Accepted } from './validate.js';

interface Output {
  content: ContentBlock[];
  tokens: number;
  cut?: 'length' | { stopSequence: string };
}

function firstStop(text: string, sequences: string[]): string | undefined {
  return sequences.filter((each) => text.includes(each)).sort((a, b) => text.indexOf(a) - text.indexOf(b))[0];
}

/** Emits blocks until they run out, `room` tokens are used or a stop sequence appears. */
function generate(blocks: ReplyBlock[], room: number, stopSequences: string[], call: Call): Output {
  const output: Output = { content: [], tokens: 0 };
  for (const [index, block] of blocks.entries()) {
    const left = room - output.tokens;
    if (left <= 0) return { ...output, cut: 'length' };
    let tokens = 0;
    if (block.type === 'text') {
      const stopSequence = firstStop(block.text, stopSequences);
      const text = stopSequence ? block.text.slice(0, block.text.indexOf(stopSequence)) : block.text;
      if (stopSequence) output.cut = { stopSequence };
      tokens = tokensIn(text.length);
      const kept = tokens > left ? text.slice(0, left * CHARS_PER_TOKEN).toWellFormed() : text;
      output.content.push({ type: 'text', text: kept, citations: null });
    } else if (block.type === 'tool_use') {
      tokens = tokensIn(block.name.length + JSON.stringify(block.input).length);
      const id = block.id ?? `toolu_${call.sequence}_${index}`;
      const input = tokens > left ? {} : block.input;
      output.content.push({ type: 'tool_use', id, name: block.name, input, caller: { type: 'direct' } });
    } else output.content.push(block);
    output.tokens += Math.min(tokens, left);
    if (tokens > left) output.cut = 'length';
    if (output.cut) break;
  }
  return output;
}

function stopReasonOf(output: Output, reply: MessageReply, whenFull: StopReason): StopReason {
  if (output.cut) return output.cut === 'length' ? whenFull : 'stop_sequence';
  return (
    // The beta stop reasons are missing from the type of a plain message, but a script may send them.
    (reply.stopReason as StopReason | undefined) ??
    (output.content.some((block) => block.type === 'tool_use') ? 'tool_use' : 'end_turn')
  );
}

export function composeMessage(
  call: Call,
  accepted: Accepted,
  reply: MessageReply,
  cache: CacheUse,
): Message {
  const { request, model, prompt, contextWindow } = accepted;
  const limit = Math.min(request.max_tokens, contextWindow - prompt.tokens);
  const room = reply.ignoreMaxTokens ? Number.POSITIVE_INFINITY : limit;
  const thought = Math.min(room, reply.thinkingTokens ?? thinkingTokens(request, model));
  const blocks = reply.content ?? defaultContent(request, call.text);
  const output = generate(blocks, room - thought, request.stop_sequences ?? [], call);
  const whenFull = limit < request.max_tokens ? 'model_context_window_exceeded' : 'max_tokens';
  const stopReason = stopReasonOf(output, reply, whenFull);
  const written = cache.written['5m'] + cache.written['1h'];
  return {
    id: `msg_${call.sequence}`,
    type: 'message',
    role: 'assistant',
    model: request.model,
    content: thought > 0 ? [thinkingBlock(request, prompt, model), ...output.content] : output.content,
    stop_reason: stopReason,
    stop_sequence: typeof output.cut === 'object' ? output.cut.stopSequence : null,
    stop_details:
      stopReason === 'refusal'
        ? (reply.stopDetails ?? { type: 'refusal', category: null, explanation: null })
        : null,
    container: null,
    diagnostics: null,
    usage: {
      input_tokens: prompt.tokens - cache.read - written,
      cache_read_input_tokens: cache.read,
      cache_creation_input_tokens: written,
      cache_creation: {
        ephemeral_5m_input_tokens: cache.written['5m'],
        ephemeral_1h_input_tokens: cache.written['1h'],
      },
      output_tokens: thought + output.tokens,
      output_tokens_details: { thinking_tokens: thought },
      service_tier: call.batch ? 'batch' : 'standard',
      server_tool_use: null,
      inference_geo: null,
      speed: null,
      ...reply.usage,
    },
  };
}
