import type { CapabilitySupport, ModelInfo } from '@anthropic-ai/sdk/resources/models';
import { type Effort, findModel, MODELS, type Model } from '../models.js';
import { type Page, pageOf } from '../paging.js';

function support(supported: boolean): CapabilitySupport {
  return { supported };
}

function describe(model: Model): ModelInfo {
  const effort = (level: Effort): CapabilitySupport => support(model.efforts.includes(level));
  const no = support(false);
  return {
    type: 'model',
    id: model.id,
    line: model.line,
    display_name: `Claude ${model.line.charAt(0).toUpperCase()}${model.line.slice(1)} ${model.version}`,
    created_at: '2026-01-01T00:00:00Z',
    lifecycle: model.retiresAt ? 'deprecated' : 'active',
    deprecated_at: model.retiresAt ? '2026-11-01T00:00:00Z' : null,
    retires_at: model.retiresAt ?? null,
    max_input_tokens: model.contextWindow,
    max_tokens: model.maxTokens,
    // Features that the simulator lacks are reported as unsupported.
    capabilities: {
      batch: support(true),
      structured_outputs: support(true),
      effort: {
        supported: model.efforts.length > 0,
        low: effort('low'),
        medium: effort('medium'),
        high: effort('high'),
        xhigh: effort('xhigh'),
        max: effort('max'),
      },
      thinking: {
        supported: true,
        types: {
          adaptive: support(model.thinking.adaptive),
          between_tools: support(model.thinking.between_tools),
          disabled: support(model.thinking.disabled),
          enabled: support(model.thinking.enabled),
        },
      },
      async_tools: no,
      citations: no,
      code_execution: no,
      image_input: no,
      pdf_input: no,
      server_tools: { supported: false, code_execution: no, web_search: no },
      context_management: {
        supported: false,
        clear_thinking_20251015: no,
        clear_tool_uses_20250919: no,
        compact_20260112: no,
      },
    },
  };
}

export function retrieveModel(id: string, contextWindow?: number): ModelInfo {
  const model = findModel(id);
  return describe({ ...model, contextWindow: contextWindow ?? model.contextWindow });
}

export function listModels(query: URLSearchParams, contextWindow?: number): Page<ModelInfo> {
  const stages = [...query.getAll('lifecycle'), ...query.getAll('lifecycle[]')];
  const models = MODELS.map((model) => retrieveModel(model.id, contextWindow));
  return pageOf(
    models.filter((model) => stages.length === 0 || stages.includes(model.lifecycle)),
    query,
  );
}
