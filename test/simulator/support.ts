import Anthropic from '@anthropic-ai/sdk';
import { expect, onTestFinished } from 'vitest';
import { type SimulatorOptions, startSimulator } from './index.js';

export const user = (content) => ({ role: 'user', content });
export const assistant = (content) => ({ role: 'assistant', content });
export const params = (extra = {}) => ({
  model: 'claude-haiku-5-5',
  max_tokens: 1000,
  messages: [user('hello')],
  ...extra,
});
export const saying = (text, extra = {}) => params({ messages: [user(text)], ...extra });
export const textOf = (message) => message.content.find((block) => block.type === 'text')?.text;
export const failure = (promise) =>
  promise.then(
    () => expect.unreachable('the request succeeded'),
    (error) => error,
  );
export const object = (properties) => ({ type: 'object', properties, additionalProperties: false });
export const format = (schema) => ({ output_config: { format: { type: 'json_schema', schema } } });
export const cached = (text, ttl?) => ({ type: 'text', text, cache_control: { type: 'ephemeral', ttl } });
export const tools = [{ name: 'look', input_schema: object({ at: { type: 'string' } }) }];
export const toolUse = { type: 'tool_use', id: 't1', name: 'look', input: {} };
export const toolResult = { type: 'tool_result', tool_use_id: 't1', content: 'seen' };

export async function setUp(options?: SimulatorOptions) {
  const model = await startSimulator(options);
  onTestFinished(() => model.close());
  const client = new Anthropic({ baseURL: model.url, apiKey: 'dummy-key', maxRetries: 0, timeout: 10_000 });
  return {
    model,
    client,
    ask: (request = params(), settings = {}) => client.messages.create(request, settings),
  };
}
