import { BlockList } from '../../core/windows/frame.js';
import { MOST_UNSTREAMED_TOKENS } from '../../core/windows/size.js';
import type { Message, Prompt, ResultPart, TextPart } from '../../schema/calls/prompt.js';
import type { Window } from '../../schema/calls/window.js';
import type { Json } from '../../schema/json.js';
import { enforceable } from './json-schema.js';
import { leastCachedTokens, thinkingFor } from './models.js';

/** The API adds instructions of its own for tools and output formats. */
const HIDDEN_TOKENS = 1024;
const CACHED = { cache_control: { type: 'ephemeral' } };

/** The bytes must stay as they are: the API binds an agent's thinking to all that came before it. */
export function encodeMessages(prompt: Prompt): Window {
  const { model, maxTokens, effort, schema, batched } = prompt;
  const { thinking, level } = effort === undefined ? {} : thinkingFor(model, effort);
  const enforced = schema === undefined ? null : enforceable(schema);
  const config = {
    ...(level && { effort: level }),
    ...(enforced && { format: { type: 'json_schema', schema: enforced } }),
  };
  const list = new BlockList();

  function encodePart(part: TextPart | ResultPart): Json {
    const mark = part.cached && CACHED;
    if (part.type === 'text') return { type: 'text', text: list.text(part.blocks), ...mark };
    return {
      type: 'tool_result',
      tool_use_id: list.text([{ origin: 'markup', text: part.callId }]),
      content: list.text([{ origin: 'result', text: part.text }]),
      ...(part.failed && { is_error: true }),
      ...mark,
    };
  }

  function encodeParts(parts: (TextPart | ResultPart)[]): Json {
    const [only] = parts;
    const isPlain = prompt.tools === undefined && parts.length === 1 && only?.type === 'text' && !only.cached;
    return isPlain ? list.text(only.blocks) : parts.map(encodePart);
  }

  function encodeMessage(message: Message): Json {
    if (message.role === 'user' && message.attachments !== undefined) {
      const files = message.attachments.map((file) => ({
        type: file.mediaType === 'application/pdf' ? 'document' : 'image',
        source: { type: 'base64', media_type: file.mediaType, data: list.attachment(file) },
      }));
      return { role: 'user', content: [...files, ...message.parts.map(encodePart)] };
    }
    if (message.role !== 'assistant') return { role: message.role, content: encodeParts(message.parts) };
    // The API gives blank text, and will not take it back.
    const kept = message.content.filter(
      (part) => part.type !== 'text' || String(part.text ?? '').trim() !== '',
    );
    return { role: 'assistant', content: list.json('reply', kept) };
  }

  const frame = {
    model,
    max_tokens: maxTokens,
    thinking: thinking && { type: thinking },
    output_config: level || enforced ? config : undefined,
    stream: (maxTokens > MOST_UNSTREAMED_TOKENS && !batched) || undefined,
    tools: prompt.tools && list.json('tools', prompt.tools),
    system: prompt.system && encodeParts([prompt.system]),
    messages: prompt.messages.map(encodeMessage),
  };
  return {
    frame: JSON.stringify(frame),
    blocks: list.blocks,
    model,
    maxTokens,
    enforcesSchema: enforced !== null,
    hiddenTokens: frame.tools || frame.output_config ? HIDDEN_TOKENS : 0,
    leastCachedTokens: prompt.system?.cached ? leastCachedTokens(model) : null,
  };
}
