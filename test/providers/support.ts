import { requireAccess } from '../../providers/access.js';
import { encode, providerOf } from '../../providers/index.js';
import type { ProviderName } from '../../schema/calls/endpoint.js';
import type { Prompt } from '../../schema/calls/prompt.js';
import type { Call, Simulator } from '../simulator/index.js';
import type { Env } from '../support/command.js';
import type { User } from '../support/product.js';
import { providerEnv } from '../support/providers.js';

export const SECRET = 'dummy-secret-0123456789';
export const RUN = 'run in.jsonl --out out';

/** For each provider, a model and its dollars per million tokens. A provider with no row fails the contract. */
export const MODELS: Record<ProviderName, { model: string; input: number; output: number }> = {
  anthropic: { model: 'claude-haiku-5-5', input: 0.1, output: 0.5 },
  openai: { model: 'gpt-5.6-luna', input: 0.2, output: 1.2 },
  bedrock: { model: 'claude-haiku-5-5', input: 0.11, output: 0.55 },
  vertex: { model: 'claude-haiku-5-5', input: 0.1, output: 0.5 },
};

/** What the simulator billed, by its own log. */
export function billed(provider: ProviderName, calls: readonly Call[]) {
  const { input, output } = MODELS[provider];
  return calls.reduce((sum, { usage, batch }) => {
    if (usage === undefined) return sum;
    const cached =
      1.25 * (usage.cache_creation_input_tokens ?? 0) + 0.1 * (usage.cache_read_input_tokens ?? 0);
    return (
      sum + ((batch ? 0.5 : 1) * (input * (usage.input_tokens + cached) + output * usage.output_tokens)) / 1e6
    );
  }, 0);
}

/** The command, as run by a user whose shell is set up for this provider alone. */
export function commandFor(provider: ProviderName, user: User, simulator: Simulator, changes: Env = {}) {
  const env = {
    ANTHROPIC_API_KEY: undefined,
    ...providerEnv(provider, simulator, user.dir, { key: SECRET }),
    ...changes,
  };
  const start = (command: string, model = MODELS[provider].model) =>
    user.start(`${command} --provider ${provider} --model ${model} --json`, env);
  return { env, start, stint: (command: string, model?: string) => start(command, model).done };
}

/** Single calls through a provider's real SDK, with no job around them. */
export async function connectTo(provider: ProviderName, env: Env) {
  const access = requireAccess(env, provider);
  const connection = await providerOf(access).connect(access);
  return (prompt: Partial<Prompt> = {}, seconds = 30) =>
    connection.send(
      encode(access, {
        model: MODELS[provider].model,
        maxTokens: 2000,
        messages: [said('Hello.')],
        ...prompt,
      }),
      seconds,
    );
}

export function said(text: string): Prompt['messages'][number] {
  return { role: 'user', parts: [{ type: 'text', blocks: [{ origin: 'record', text }] }] };
}

export const OPTIONAL_SCHEMA = {
  type: 'object',
  properties: { depot: { type: 'string' }, days: { type: 'integer' } },
  required: ['depot'],
};
