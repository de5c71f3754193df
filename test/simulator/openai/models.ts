import { errors, Rejection } from '../errors.js';

export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

export interface ChatModel {
  id: string;
  /** The name in replies. */
  snapshot: string;
  /** Zero for a model that is not a GPT. */
  version: number;
  contextWindow: number;
  maxTokens: number;
  /** Empty for a model that does not reason. */
  efforts: readonly Effort[];
  usualEffort: Effort;
}

const ALWAYS_REASON = ['gpt-6-astra', 'gpt-6.1-sol'];

function efforts(version: number): readonly Effort[] {
  const usual = ['low', 'medium', 'high'] as const;
  if (version === 0) return usual;
  if (version < 5) return [];
  if (version === 5) return ['minimal', ...usual];
  if (version < 5.2) return ['none', ...usual];
  return version < 5.6 ? ['none', ...usual, 'xhigh'] : ['none', ...usual, 'xhigh', 'max'];
}

function sizes(id: string, version: number): [contextWindow: number, maxTokens: number] {
  if (version === 0) return [200_000, 100_000];
  if (version === 4) return [128_000, 16_384];
  if (version < 5) return [1_047_576, 32_768];
  return [version >= 5.4 && !/mini|nano/.test(id) ? 1_050_000 : 400_000, 128_000];
}

function released(date: string, ...ids: string[]): ChatModel[] {
  return ids.map((id) => {
    const version = Number(/^gpt-([\d.]+)/.exec(id)?.[1] ?? 0);
    const [contextWindow, maxTokens] = sizes(id, version);
    const usualEffort = version === 0 || version === 5 || version >= 5.5 ? 'medium' : 'none';
    return {
      id,
      snapshot: `${id}-${date}`,
      version,
      contextWindow,
      maxTokens,
      efforts: efforts(version).filter((effort) => effort !== 'none' || !ALWAYS_REASON.includes(id)),
      usualEffort,
    };
  });
}

/** The dates from GPT-5.5 on are made up. */
export const CHAT_MODELS: readonly ChatModel[] = [
  ...released('2026-10-01', 'gpt-6-astra', 'gpt-6-luna', 'gpt-6.1-sol', 'gpt-6.1-terra'),
  ...released('2026-07-01', 'gpt-5.6-sol', 'gpt-5.6-terra', 'gpt-5.6-luna'),
  ...released('2026-04-23', 'gpt-5.5'),
  ...released('2026-03-17', 'gpt-5.4-mini', 'gpt-5.4-nano'),
  ...released('2026-03-05', 'gpt-5.4'),
  ...released('2025-12-11', 'gpt-5.2'),
  ...released('2025-11-13', 'gpt-5.1'),
  ...released('2025-08-07', 'gpt-5', 'gpt-5-mini', 'gpt-5-nano'),
  ...released('2025-04-16', 'o3', 'o4-mini'),
  ...released('2025-04-14', 'gpt-4.1', 'gpt-4.1-mini', 'gpt-4.1-nano'),
  ...released('2024-08-06', 'gpt-4o'),
  ...released('2024-07-18', 'gpt-4o-mini'),
];

export function knownModel(id: unknown): ChatModel | undefined {
  return CHAT_MODELS.find((model) => model.id === id || model.snapshot === id);
}

export function modelNotFound(id: string): never {
  const message = `The model \`${id}\` does not exist or you do not have access to it.`;
  throw new Rejection(errors.notFound({ message, errorCode: 'model_not_found' }));
}

/** Whatever another server is asked for: a model that reasons unless told not to. */
export function anyModel(id: string, contextWindow = 131_072): ChatModel {
  return {
    id,
    snapshot: id,
    version: 0,
    contextWindow,
    maxTokens: 128_000,
    efforts: EFFORTS,
    usualEffort: 'medium',
  };
}
