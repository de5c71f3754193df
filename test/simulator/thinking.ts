import { createHash } from 'node:crypto';
import type { ThinkingBlock } from '@anthropic-ai/sdk/resources/messages';
import { invalid } from './errors.js';
import { type Effort, LOCAL_MODEL, type Model } from './models.js';
import type { Prompt } from './prompt.js';
import { blocksOf, type MessagesRequest } from './request.js';

const TOKENS_BY_EFFORT: Record<Effort, number> = { low: 16, medium: 64, high: 128, xhigh: 256, max: 512 };

/** `binding` covers everything before the block but other thinking; `previous` links those, to show gaps. */
const SIGNATURE = /^sig:(?<model>[\w-]+):(?<binding>[0-9a-f]{40}):(?<previous>[0-9a-f]{40}|none)$/;

export function thinkingTokens(request: MessagesRequest, model: Model): number {
  const type = request.thinking?.type ?? (model.thinksByDefault ? 'adaptive' : 'disabled');
  const forced = request.tool_choice?.type === 'any' || request.tool_choice?.type === 'tool';
  if (type === 'disabled' || forced || model === LOCAL_MODEL) return 0;
  if (type === 'between_tools' && blocksOf(request.messages.at(-1)?.content)[0]?.type !== 'tool_result')
    return 0;
  return TOKENS_BY_EFFORT[request.output_config?.effort ?? 'high'];
}

export function thinkingBlock(request: MessagesRequest, prompt: Prompt, model: Model): ThinkingBlock {
  const shown =
    request.thinking && 'display' in request.thinking && request.thinking.display === 'summarized';
  const thinking = shown ? 'Working out what the request asks for.' : '';
  const prefix = createHash('sha1');
  let previous = 'none';
  for (const segment of prompt.segments) {
    const parts = segment.thinking && SIGNATURE.exec(segment.thinking.signature)?.groups;
    if (!segment.thinking) prefix.update(segment.identity);
    else if (parts?.model === model.id) previous = parts.binding ?? previous;
  }
  const binding = prefix.update(thinking).digest('hex');
  return { type: 'thinking', thinking, signature: `sig:${model.id}:${binding}:${previous}` };
}

export function checkSignatures(prompt: Prompt, model: Model): void {
  if (!prompt.segments.some((segment) => segment.thinking)) return;
  const prefix = createHash('sha1');
  let previous: string | undefined;
  for (const { thinking, identity, turn } of prompt.segments) {
    if (!thinking) {
      prefix.update(identity);
      continue;
    }
    const parts = SIGNATURE.exec(thinking.signature)?.groups;
    if (!parts) invalid(`messages.${turn}: Invalid \`signature\` in \`thinking\` block`);
    // The API drops another model's thinking without a word.
    if (parts.model !== model.id) continue;
    const edited = parts.binding !== prefix.copy().update(thinking.text).digest('hex');
    if (edited || (previous !== undefined && parts.previous !== previous))
      invalid(
        `messages.${turn}: Invalid \`signature\` in \`thinking\` block. It is bound to a different conversation.`,
      );
    previous = parts.binding;
  }
}
