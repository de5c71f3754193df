/** The Messages API's wire format. */

import { isObject } from '../../core/json.js';
import type { ToolSpec } from '../../schema/calls/prompt.js';
import type { Content } from '../../schema/calls/reply.js';
import type { Protocol } from '../provider.js';
import { ANTHROPIC_ENDPOINT } from './credentials.js';
import { encodeMessages } from './encode.js';
import { mostPacked } from './json-schema.js';
import { hasEffort, hasSystemMessages, thinkingFor, thinksByDefault } from './models.js';

export const messagesProtocol: Protocol = {
  encode: encodeMessages,
  toolsIn: (block) =>
    Array.isArray(block) && isObject(block[0]) && 'input_schema' in block[0]
      ? (block as unknown as ToolSpec[])
      : null,
  contentIn: (block) => (Array.isArray(block) ? (block as Content) : null),
  takesEffort: hasEffort,
  effortUsed: (model, effort) => thinkingFor(model, effort).level ?? 'none',
  agentEffort: (model) => (thinksByDefault(model) ? 'medium' : 'none'),
  // A local server may answer to any name, so elsewhere a signed thinking block must show that it is Claude.
  takesSystemMessages: (model, endpoint, replies) =>
    hasSystemMessages(model) &&
    (endpoint === ANTHROPIC_ENDPOINT || replies.flat().some((part) => part.signature)),
  mostPacked,
};
