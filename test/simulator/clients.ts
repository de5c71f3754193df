import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AnthropicBedrockMantle } from '@anthropic-ai/bedrock-sdk';
import Anthropic from '@anthropic-ai/sdk';
import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import OpenAI from 'openai';
import { onTestFinished, vi } from 'vitest';
import { type Provider, providerEnv } from '../support/providers.js';
import { type SimulatorOptions, startSimulator } from './index.js';
import { params, user } from './support.js';

const SDKS = {
  anthropic: Anthropic,
  openai: OpenAI,
  bedrock: AnthropicBedrockMantle,
  vertex: AnthropicVertex,
};
const MODELS = {
  anthropic: 'claude-haiku-5-5',
  openai: 'gpt-5-mini',
  bedrock: 'anthropic.claude-haiku-5-5',
  vertex: 'claude-haiku-5-5',
};

export const chat = (extra = {}) => ({ model: MODELS.openai, messages: [user('hello')], ...extra });

/** A simulator, and a provider's real SDK that finds it through the environment alone. */
export async function connect(provider: Provider, options?: SimulatorOptions, { aws, ...settings } = {}) {
  const model = await startSimulator(options);
  const dir = mkdtempSync(join(tmpdir(), 'stint-test-'));
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    rmSync(dir, { recursive: true });
    await model.close();
  });
  for (const [name, value] of Object.entries(providerEnv(provider, model, dir, { aws })))
    vi.stubEnv(name, value);
  const client = new SDKS[provider]({ maxRetries: 0, timeout: 10_000, ...settings });
  const api = provider === 'openai' ? client.chat.completions : client.messages;
  const request = (extra) => (provider === 'openai' ? chat : params)({ model: MODELS[provider], ...extra });
  return {
    model,
    client,
    ask: (extra = {}, sending = {}) => api.create(request(extra), sending),
    /** Resolves with the reply that the SDK puts together from the stream. */
    stream(extra = {}) {
      const stream = api.stream(request(extra));
      return provider === 'openai' ? stream.finalChatCompletion() : stream.finalMessage();
    },
  };
}
