import type { Brief } from '../../schema/brief.js';
import type { Json } from '../../schema/record.js';

/** Above this the reply is streamed, since a connection that is silent for minutes gets dropped. */
const MOST_UNSTREAMED_TOKENS = 8192;

/** Every part of a request but its text. */
export function requestSettings(brief: Brief, maxTokens: number): Record<string, Json> {
  return {
    model: brief.model,
    max_tokens: maxTokens,
    ...(/^claude-haiku-5/.test(brief.model) ? { thinking: { type: 'disabled' } } : {}),
    ...(maxTokens > MOST_UNSTREAMED_TOKENS ? { stream: true } : {}),
  };
}
