import { type Caller, CURRENT_VERSION } from './caller.js';
import { checkConversation } from './conversation.js';
import { errors, invalid, Rejection } from './errors.js';
import { findModel, LOCAL_MODEL, type Model } from './models.js';
import type { SimulatorOptions } from './options.js';
import { type Prompt, readPrompt } from './prompt.js';
import type { MessagesRequest, PromptRequest } from './request.js';
import { checkSchemas } from './schema-rules.js';
import { checkSignatures } from './thinking.js';

const BINDING_BETA = 'thinking-binding-controls-2026-08-01';

/** A request that the API would run, with what was learned while checking it. */
export interface Accepted {
  request: MessagesRequest;
  model: Model;
  prompt: Prompt;
  contextWindow: number;
  /** What is written to the cache is billed as plain input. */
  freeCacheWrites?: boolean;
}

function checkTools({ tools = [], tool_choice: choice, thinking }: PromptRequest, model: Model): void {
  if (new Set(tools.map((tool) => tool.name)).size < tools.length)
    invalid('tools: Tool names must be unique.');
  if (choice?.type !== 'any' && choice?.type !== 'tool') return;
  if (!model.forcedTools) invalid(`tool_choice: type "${choice.type}" is not supported for this model.`);
  if (thinking?.type === 'enabled') invalid('Thinking may not be enabled when tool_choice forces tool use.');
  if (tools.length === 0) invalid('tool_choice: may only force tool use while providing tools.');
  if (choice.type === 'tool' && !tools.some((tool) => tool.name === choice.name))
    invalid(`tool_choice: Tool '${choice.name}' not found in provided tools.`);
}

function checkBreakpoints(prompt: Prompt): void {
  const ttls = prompt.segments.flatMap((segment) => segment.breakpoint ?? []);
  if (ttls.length > 4)
    invalid(`A maximum of 4 blocks with cache_control may be provided. Found ${ttls.length}.`);
  if (ttls.includes('5m') && ttls.lastIndexOf('1h') > ttls.indexOf('5m'))
    invalid("cache_control: a ttl='1h' block must not come after a ttl='5m' block.");
}

/** The checks that `count_tokens` shares with the Messages route. */
export function checkPrompt(request: PromptRequest, model: Model, caller: Caller): Prompt {
  const { thinking } = request;
  if (thinking && !model.thinking[thinking.type])
    invalid(`thinking.type: "${thinking.type}" is not supported for this model.`);
  const effort = request.output_config?.effort;
  if (effort && !model.efforts.includes(effort))
    invalid(`output_config.effort: "${effort}" is not supported for this model.`);
  const binding = thinking && 'block_binding' in thinking ? thinking.block_binding : undefined;
  if (binding && !caller.betas.includes(BINDING_BETA))
    invalid('thinking.block_binding: Extra inputs are not permitted');
  checkTools(request, model);
  // Many chat templates take a system message only at the start.
  checkConversation(request, model === LOCAL_MODEL ? { ...model, systemMessages: false } : model);
  if (model !== LOCAL_MODEL) checkSchemas(request, model);
  const prompt = readPrompt(request);
  checkBreakpoints(prompt);
  if (model.bindsThinking && binding?.prefix_mismatch_behavior !== 'drop_block')
    checkSignatures(prompt, model);
  return prompt;
}

export function accept(sent: MessagesRequest, caller: Caller, options: SimulatorOptions): Accepted {
  const model = options.compatible ? LOCAL_MODEL : findModel(sent.model);
  const request = options.compatible ? { ...sent, output_config: undefined, thinking: undefined } : sent;
  if (!options.compatible && caller.version === CURRENT_VERSION) {
    for (const name of ['temperature', 'top_p', 'top_k'] as const)
      if (request[name] !== undefined) invalid(`${name}: not supported in API version ${CURRENT_VERSION}.`);
  }
  if (request.max_tokens > model.maxTokens)
    invalid(
      `max_tokens: ${request.max_tokens} > ${model.maxTokens}, which is the maximum allowed number of output tokens for ${model.id}`,
    );
  if (request.max_tokens === 0 && request.output_config?.format)
    invalid('max_tokens: 0 cannot be combined with output_config.format.');
  const prompt = checkPrompt(request, model, caller);
  if (request.thinking?.type === 'enabled' && request.thinking.budget_tokens >= request.max_tokens)
    invalid('`max_tokens` must be greater than `thinking.budget_tokens`.');
  const contextWindow = options.contextWindow ?? model.contextWindow;
  if (prompt.tokens > contextWindow)
    throw new Rejection(
      errors.promptTooLong({
        message: `prompt is too long: ${prompt.tokens} tokens > ${contextWindow} maximum`,
      }),
    );
  return { request, model, prompt, contextWindow };
}
