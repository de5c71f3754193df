import { textOf } from '../../core/agent/reply.js';
import { isObject } from '../../core/json.js';
import { BlockList } from '../../core/windows/frame.js';
import { MOST_UNSTREAMED_TOKENS } from '../../core/windows/size.js';
import type { AttachmentPart, Prompt, ToolSpec } from '../../schema/calls/prompt.js';
import type { Content } from '../../schema/calls/reply.js';
import type { Block, Window } from '../../schema/calls/window.js';
import type { Json } from '../../schema/json.js';
import { isHosted, isOpenAi, isOpenRouter } from './credentials.js';
import { contentOf, messageSchema } from './decode.js';
import { responseFormat } from './json-schema.js';
import {
  imageTokenFactor,
  isOpenAiModel,
  isReasoningModel,
  mostOutputTokens,
  reasoningEffort,
} from './models.js';

/** A chat template adds text of its own: a default system prompt, and instructions for tools and formats. */
const HIDDEN_TOKENS = { plain: 128, withTools: 1024 };
const LEAST_CACHED_TOKENS = 1024;

type Turn =
  | { role: 'assistant'; content: Content }
  | { role: 'system' | 'user' | 'tool'; callId?: string; blocks: Block[]; attachments?: AttachmentPart[] };

export function encodeChat(prompt: Prompt, endpoint: string): Window {
  const { model, effort, schema, tools, batched } = prompt;
  const maxTokens = Math.min(prompt.maxTokens, mostOutputTokens(model));
  const level = effort && reasoningEffort(model, effort, tools !== undefined);
  const format = schema && responseFormat(schema);
  const list = new BlockList();

  function encodeAttachment(file: AttachmentPart): Json {
    const factor = imageTokenFactor(model);
    const url = list.attachment(
      { ...file, mostTokens: factor * file.mostTokens },
      `data:${file.mediaType};base64,`,
    );
    return file.mediaType === 'application/pdf'
      ? { type: 'file', file: { filename: 'record.pdf', file_data: url } }
      : { type: 'image_url', image_url: { url } };
  }

  function encodeTurn(turn: Turn): Json {
    if (turn.role === 'assistant') return list.json('reply', assistantMessage(turn.content));
    if (turn.attachments !== undefined) {
      const files = turn.attachments.map(encodeAttachment);
      return { role: turn.role, content: [...files, { type: 'text', text: list.text(turn.blocks) }] };
    }
    const id = turn.callId && { tool_call_id: list.text([{ origin: 'markup', text: turn.callId }]) };
    return { role: turn.role, ...id, content: list.text(turn.blocks) };
  }

  const frame = {
    model,
    // OpenAI's reasoning models refuse the old field, and other servers may ignore the new one.
    [isOpenAi(endpoint) || isReasoningModel(model) ? 'max_completion_tokens' : 'max_tokens']: maxTokens,
    ...(level && (isOpenRouter(endpoint) ? { reasoning: { effort: level } } : { reasoning_effort: level })),
    response_format: format ?? undefined,
    ...(maxTokens > MOST_UNSTREAMED_TOKENS &&
      !batched && { stream: true, stream_options: { include_usage: true } }),
    tools: tools && list.json('tools', tools.map(functionOf)),
    messages: turnsOf(prompt, isHosted(endpoint) || isOpenAiModel(model)).map(encodeTurn),
  };
  return {
    frame: JSON.stringify(frame),
    blocks: list.blocks,
    model,
    maxTokens,
    enforcesSchema: Boolean(format),
    hiddenTokens: tools || format ? HIDDEN_TOKENS.withTools : HIDDEN_TOKENS.plain,
    leastCachedTokens: prompt.system?.cached ? LEAST_CACHED_TOKENS : null,
  };
}

/**
 * Strict chat templates want user and assistant to alternate, and refuse a user message after a tool's. So text
 * joins the message before it, except that hosted models would take it for a tool's output and not obey it.
 */
function turnsOf({ system, messages }: Prompt, takesUserAfterTool: boolean): Turn[] {
  const turns: Turn[] = system ? [{ role: 'system', blocks: system.blocks }] : [];
  for (const message of messages) {
    if (message.role === 'assistant') {
      turns.push(message);
      continue;
    }
    for (const part of message.parts) {
      const last = turns.at(-1);
      if (part.type === 'result') {
        const flag: Block[] = part.failed ? [{ origin: 'markup', text: 'Error: ' }] : [];
        turns.push({
          role: 'tool',
          callId: part.callId,
          blocks: [...flag, { origin: 'result', text: part.text }],
        });
      } else if (last?.role === 'user' || (last?.role === 'tool' && !takesUserAfterTool))
        last.blocks = [...last.blocks, { origin: 'markup', text: '\n\n' }, ...part.blocks];
      else
        turns.push({
          role: 'user',
          blocks: part.blocks,
          attachments: message.role === 'user' ? message.attachments : undefined,
        });
    }
  }
  return turns;
}

function functionOf({ name, description, input_schema: parameters }: ToolSpec): object {
  return { type: 'function', function: { name, description, parameters } };
}

function assistantMessage(content: Content): object {
  const opaque = (id?: Json): object | undefined =>
    content.find((part) => part.type === 'reasoning' && part.callId === id)?.fields as object | undefined;
  const calls = content
    .filter((part) => part.type === 'tool_use')
    .map(({ id, name, input }) => ({
      id,
      type: 'function',
      // Servers refuse to take back a malformed name or arguments, though their own model wrote them.
      function: {
        name: `${name}`.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
        arguments: JSON.stringify(isObject(input) ? input : { invalid_arguments: input }),
      },
      ...opaque(id),
    }));
  return {
    role: 'assistant',
    content: textOf(content),
    ...opaque(),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

export function toolsIn(block: Json): ToolSpec[] | null {
  if (!Array.isArray(block) || !isObject(block[0]) || !('function' in block[0])) return null;
  const tools = block as unknown as { function: ToolSpec & { parameters: ToolSpec['input_schema'] } }[];
  return tools.map(({ function: { parameters, ...tool } }) => ({ ...tool, input_schema: parameters }));
}

export function contentIn(block: Json): Content | null {
  const { data: message } = messageSchema.safeParse(block);
  return message === undefined ? null : contentOf(message);
}
