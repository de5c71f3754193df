/**
 * Joins a streamed reply into the body that an unstreamed one has. The SDK's helper keeps only the last piece of
 * any reasoning, and throws on the missing roles, types and indexes of compatible servers.
 */
import type { ChatCompletionChunk } from 'openai/resources/chat/completions';

type ToolCall = Omit<ChatCompletionChunk.Choice.Delta.ToolCall, 'index'> & { index?: number };
type Detail = { type?: string; index?: number; text?: string };
type Delta = ChatCompletionChunk.Choice.Delta & { reasoning_content?: string; reasoning_details?: Detail[] };

/** Null if the body held no event. Throws if the stream ended before the model did. */
export async function joinChunks(chunks: AsyncIterable<ChatCompletionChunk>): Promise<object | null> {
  const texts = { content: '', refusal: '', reasoning_content: '' };
  const calls: ToolCall[] = [];
  const details: Detail[] = [];
  let [hasBegun, finish, usage]: [boolean, string | null, unknown] = [false, null, null];
  for await (const chunk of chunks) {
    const delta: Delta = chunk.choices?.[0]?.delta ?? {};
    hasBegun = true;
    finish = chunk.choices?.[0]?.finish_reason || finish;
    usage = chunk.usage ?? usage;
    for (const name of ['content', 'refusal', 'reasoning_content'] as const) texts[name] += delta[name] ?? '';
    for (const piece of delta.tool_calls ?? []) addToolCall(calls, piece);
    for (const piece of delta.reasoning_details ?? []) addDetail(details, piece);
  }
  if (!hasBegun) return null;
  if (finish === null && usage === null) throw new Error('The stream ended early.');
  const message = { ...texts, tool_calls: calls, reasoning_details: details.length > 0 ? details : null };
  return { choices: [{ message, finish_reason: finish }], usage };
}

function addToolCall(calls: ToolCall[], piece: ToolCall): void {
  const call = calls.findLast(({ index }) => index === piece.index);
  // Gemini sends whole calls, with no index or all with the same one.
  const isAnother =
    piece.function?.name && (piece.index === undefined || (piece.id && piece.id !== call?.id));
  if (call === undefined || isAnother) return void calls.push(piece);
  const name = call.function?.name || piece.function?.name;
  const written = (call.function?.arguments ?? '') + (piece.function?.arguments ?? '');
  Object.assign(call, piece, { id: call.id || piece.id, function: { name, arguments: written } });
}

/** A signature comes with the last piece of a text, and is valid only for the whole. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  if (piece.type === 'reasoning.text' && last?.type === piece.type && last.index === piece.index)
    Object.assign(last, piece, { text: (last.text ?? '') + (piece.text ?? '') });
  else details.push(piece);
}
