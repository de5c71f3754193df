import Anthropic from '@anthropic-ai/sdk';
import { z } from 'zod';
import { withoutVariables } from '../../core/environment/variables.js';
import { count } from '../../core/text/counts.js';
import { BYTES_PER_TOKEN } from '../../core/text/tokens.js';
import { requestOf } from '../../core/windows/frame.js';
import { bytesOf } from '../../core/windows/size.js';
import type { Access } from '../../schema/calls/endpoint.js';
import type { Window } from '../../schema/calls/window.js';
import type { Connection, LiveCheck } from '../provider.js';
import { transportFor } from '../transport.js';
import { MessageBatches } from './batches.js';
import { authenticationOf, VARIABLE_NAMES } from './credentials.js';
import { CLIENT_OPTIONS, messagesModel } from './send.js';

export async function connect(access: Access): Promise<Connection> {
  const { endpoint } = access;
  const { options, secrets } = authenticationOf(access.credentials);
  const transport = await transportFor(access);
  const clientWith = (send: typeof fetch): Anthropic =>
    withoutVariables(
      /^ANTHROPIC_/,
      () => new Anthropic({ ...CLIENT_OPTIONS, ...options, baseURL: endpoint, fetch: send }),
    );
  const streaming = clientWith(transport.fetch);
  const likelyEndpoint = endpoint.endsWith('/v1') ? endpoint.slice(0, -3) : undefined;
  const context = { ...VARIABLE_NAMES, endpoint, secrets, likelyEndpoint };
  const batches = (model: string): MessageBatches => new MessageBatches(streaming, { ...context, model });
  return {
    send: messagesModel({ streaming, whole: clientWith(transport.fetchWhole) }, context),
    batches,
    liveChecks: (window) => routeChecks(batches(window.model), window),
  };
}

function routeChecks(api: MessageBatches, window: Window): Record<string, LiveCheck> {
  return {
    'Models route': {
      consequence: "The model's context window is unknown. Make sure that --window-tokens is within it.",
      async run() {
        const shape = z.object({ id: z.string(), max_input_tokens: z.number().nullish() });
        const path = `/v1/models/${encodeURIComponent(window.model)}`;
        const { id, max_input_tokens: tokens } = await api.request('get', path, shape);
        return { state: 'ok', found: tokens ? `${id} takes ${count(tokens)} tokens` : `${id} is listed` };
      },
    },
    'Token counting': {
      consequence: "Estimates cannot be compared with the server's own count. Jobs run without it.",
      async run() {
        const body = { ...(requestOf(window) as object), max_tokens: undefined };
        const shape = z.object({ input_tokens: z.number() });
        const counted = await api.request('post', '/v1/messages/count_tokens', shape, { body });
        const estimated = Math.round(bytesOf(window) / BYTES_PER_TOKEN);
        return {
          state: 'ok',
          found: `${count(counted.input_tokens)} tokens in a request estimated at ${count(estimated)}`,
        };
      },
    },
  };
}
