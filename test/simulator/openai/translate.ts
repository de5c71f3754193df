/** From a request for a chat completion to the same request in the Messages API. */
import { isSchema, listOf } from '../json-schema.js';
import { type Block, blocksOf, type MessagesRequest, type Turn } from '../request.js';
import type { ChatModel } from './models.js';
import type { ChatMessage, ChatRequest } from './request.js';

type Part = Exclude<ChatMessage['content'], string | null | undefined>[number];
type Simple = Extract<Block, { type: 'text' | 'image' | 'document' }>;

function sourceOf(url: string): Record<string, unknown> {
  const [prefix, mediaType] = /^data:([^;]+);base64,/.exec(url) ?? [];
  return prefix
    ? { type: 'base64', media_type: mediaType, data: url.slice(prefix.length) }
    : { type: 'url', url };
}

function blockOf(part: Part): Simple {
  if (part.type === 'text') return { type: 'text', text: part.text };
  if (part.type === 'image_url') return { type: 'image', source: sourceOf(part.image_url.url) };
  const { file_data: data, file_id } = part.file;
  return { type: 'document', source: typeof data === 'string' ? sourceOf(data) : { type: 'file', file_id } };
}

/** The API takes back any string as arguments, since the model may have written one. */
function inputOf(json: string): Record<string, unknown> {
  try {
    const input: unknown = JSON.parse(json);
    return isSchema(input) ? input : {};
  } catch {
    return {};
  }
}

function turnOf(message: ChatMessage): Turn {
  const content = Array.isArray(message.content) ? message.content.map(blockOf) : (message.content ?? '');
  if (message.role === 'tool')
    return { role: 'user', content: [{ type: 'tool_result', tool_use_id: message.tool_call_id, content }] };
  if (message.role !== 'assistant' || !message.tool_calls)
    return { role: message.role === 'developer' ? 'system' : message.role, content };
  const calls = message.tool_calls.map(
    ({ id, function: called }): Block => ({
      type: 'tool_use',
      id,
      name: called.name,
      input: inputOf(called.arguments),
    }),
  );
  return { role: 'assistant', content: [...blocksOf(content), ...calls] };
}

function conversationOf(sent: ChatMessage[]): Pick<MessagesRequest, 'system' | 'messages'> {
  const messages: Turn[] = [];
  for (const [index, message] of sent.entries()) {
    const [turn, last] = [turnOf(message), messages.at(-1)];
    // Tool results and what the user says after them are one turn, and so are the opening instructions.
    const joins = sent[index - 1]?.role === 'tool' || (messages.length === 1 && turn.role === 'system');
    if (joins && last?.role === turn.role)
      last.content = [...blocksOf(last.content), ...blocksOf(turn.content)];
    else messages.push(turn);
  }
  const system = messages[0]?.role === 'system' ? messages.shift()?.content : undefined;
  return { system: system as MessagesRequest['system'], messages };
}

function toolChoiceOf(choice: ChatRequest['tool_choice']): MessagesRequest['tool_choice'] {
  if (typeof choice === 'object') return { type: 'tool', name: choice.function.name };
  return choice && { type: choice === 'required' ? 'any' : choice };
}

function outputConfigOf({
  response_format: format,
  reasoning_effort: asked,
}: ChatRequest): MessagesRequest['output_config'] {
  const anyObject = format?.type === 'json_object' ? { type: 'object' } : undefined;
  const schema = format?.type === 'json_schema' ? format.json_schema.schema : anyObject;
  const effort = asked === 'minimal' ? 'low' : asked === 'none' ? undefined : asked;
  if (!schema && !effort) return undefined;
  return { ...(effort && { effort }), ...(schema && { format: { type: 'json_schema', schema } }) };
}

export function toMessages(chat: ChatRequest, model: ChatModel, limit: number | undefined): MessagesRequest {
  return {
    model: chat.model,
    max_tokens: limit ?? model.maxTokens,
    ...conversationOf(chat.messages),
    tools: chat.tools?.map(({ function: { name, description, parameters, strict } }) => ({
      name,
      description,
      input_schema: { ...parameters, type: 'object' },
      strict: strict ?? undefined,
    })),
    tool_choice: toolChoiceOf(chat.tool_choice),
    thinking: (chat.reasoning_effort ?? model.usualEffort) === 'none' ? { type: 'disabled' } : undefined,
    output_config: outputConfigOf(chat),
    stream: chat.stream ?? undefined,
    stop_sequences: chat.stop ? listOf(chat.stop).map(String) : undefined,
    temperature: chat.temperature ?? undefined,
    top_p: chat.top_p ?? undefined,
  };
}
