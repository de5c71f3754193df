/** OpenAI, and the servers that speak its Chat Completions: vLLM, Ollama, llama.cpp, OpenRouter and Gemini. */
import type { Provider } from '../provider.js';
import { credentialsFrom, isHosted, OPENAI_ENDPOINT, VARIABLE_NAMES } from './credentials.js';
import { contentIn, encodeChat, toolsIn } from './encode.js';
import { mostPacked } from './json-schema.js';
import { agentEffort, effortUsed, gptPrice, takesEffort } from './models.js';

export const openai: Provider = {
  ...VARIABLE_NAMES,
  defaultEndpoint: () => OPENAI_ENDPOINT,
  credentialsFrom,
  isHosted,
  defaultModels: null,
  priceOf: gptPrice,
  hasBatches: true,
  protocol: {
    encode: encodeChat,
    toolsIn,
    contentIn,
    takesEffort,
    effortUsed,
    agentEffort,
    // Many chat templates allow a system message only at the start.
    takesSystemMessages: () => false,
    mostPacked,
  },
  connect: async (access) => (await import('./connect.js')).connect(access),
};
