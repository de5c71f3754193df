import { transformJSONSchema } from '@anthropic-ai/sdk/lib/transform-json-schema';
import type { Brief, JsonSchema } from '../../schema/batch/brief.js';
import type { Json } from '../../schema/json.js';
import { thinkingFor } from './models.js';

/** Above this the reply is streamed, since a connection that is silent for minutes gets dropped. */
export const MOST_UNSTREAMED_TOKENS = 8192;

export interface CallSettings {
  model: string;
  maxTokens: number;
  /** Whether to ask the server to enforce the answer's schema. */
  native: boolean;
}

/** Every part of a request but its text. */
export function requestSettings(
  call: CallSettings,
  effort: Brief['effort'],
  schema: JsonSchema | null,
): Record<string, Json> {
  const { thinking, level } = thinkingFor(call.model, effort);
  const enforced = schema !== null && call.native ? enforceable(schema) : null;
  const config = {
    ...(level && { effort: level }),
    ...(enforced && { format: { type: 'json_schema', schema: enforced } }),
  };
  return {
    model: call.model,
    max_tokens: call.maxTokens,
    ...(thinking && { thinking: { type: thinking } }),
    ...(Object.keys(config).length > 0 && { output_config: config }),
    ...(call.maxTokens > MOST_UNSTREAMED_TOKENS && { stream: true }),
  };
}

/** The schema in the subset that the API enforces, or null where that would change its meaning. */
function enforceable(schema: JsonSchema): JsonSchema | null {
  if (hasOpenObject(schema)) return null;
  try {
    return transformJSONSchema(schema);
  } catch {
    return null;
  }
}

/** The API allows no properties but the listed ones, so a map could only ever come back empty. */
function hasOpenObject(node: Json): boolean {
  if (typeof node !== 'object' || node === null) return false;
  if (!Array.isArray(node) && [node.type].flat().includes('object')) {
    if (!node.properties || node.patternProperties || typeof node.additionalProperties === 'object')
      return true;
  }
  return Object.values(node).some(hasOpenObject);
}
