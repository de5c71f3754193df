import { notFound } from './errors.js';

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];
type Line = 'fable' | 'opus' | 'sonnet' | 'haiku';

export interface Model {
  id: string;
  line: Line;
  version: number;
  contextWindow: number;
  maxTokens: number;
  minCacheTokens: number;
  efforts: readonly Effort[];
  thinking: Record<'adaptive' | 'between_tools' | 'disabled' | 'enabled', boolean>;
  thinksByDefault: boolean;
  bindsThinking: boolean;
  prefill: boolean;
  forcedTools: boolean;
  systemMessages: boolean;
  retiresAt?: string;
}

function minCacheTokens(line: Line, version: number): number {
  if (line === 'sonnet') return version >= 5.5 ? 512 : 1024;
  if (version >= 5) return 512;
  if (version === 4.8) return 1024;
  return version === 4.7 ? 2048 : 4096;
}

function efforts(line: Line, version: number): readonly Effort[] {
  if (version >= 4.7) return EFFORTS;
  if (version === 4.6) return ['low', 'medium', 'high', 'max'];
  return line === 'opus' ? ['low', 'medium', 'high'] : [];
}

/** Where the provider's documentation is unsure, the stricter reading is taken. */
function model(line: Line, version: number, date?: string): Model {
  const fable = line === 'fable';
  const recentLarge = line !== 'haiku' && version >= 5.5;
  return {
    id: `claude-${line}-${String(version).replace('.', '-')}${date ? `-${date}` : ''}`,
    line,
    version,
    contextWindow: version > 4.5 ? 1_000_000 : 200_000,
    maxTokens: version > 4.5 ? 128_000 : 64_000,
    minCacheTokens: minCacheTokens(line, version),
    efforts: efforts(line, version),
    thinking: {
      adaptive: version > 4.5,
      between_tools: line === 'sonnet' && version === 5.5,
      disabled: !fable && !recentLarge,
      enabled: version < 4.7,
    },
    thinksByDefault: version >= 5,
    bindsThinking: version >= (fable ? 5.2 : 5.5),
    prefill: version < 4.6,
    forcedTools: fable ? version < 5.1 : !recentLarge,
    systemMessages: fable || version >= (line === 'opus' ? 4.8 : 5.5),
    retiresAt: line === 'opus' && version === 4.5 ? '2027-01-22T00:00:00Z' : undefined,
  };
}

/** Retired models are absent: they give the same 404 as unknown ones. */
export const MODELS: readonly Model[] = [
  ...[5.2, 5.1, 5].map((version) => model('fable', version)),
  ...[5.6, 5.5, 5, 4.8, 4.7, 4.6, 4.5].map((version) => model('opus', version)),
  model('opus', 4.5, '20251101'),
  ...[5.6, 5.5, 5, 4.6].map((version) => model('sonnet', version)),
  ...[5.5, 4.5].map((version) => model('haiku', version)),
  model('haiku', 4.5, '20251001'),
];

export function findModel(id: string): Model {
  return MODELS.find((known) => known.id === id) ?? notFound(`model: ${id}`);
}

/** Whatever a local server is asked for: it accepts every setting, and neither thinks nor caches. */
export const LOCAL_MODEL: Model = {
  ...model('haiku', 5.5),
  id: 'local',
  maxTokens: Number.POSITIVE_INFINITY,
  minCacheTokens: Number.POSITIVE_INFINITY,
  thinking: { adaptive: true, between_tools: true, disabled: true, enabled: true },
  bindsThinking: false,
  prefill: true,
};
