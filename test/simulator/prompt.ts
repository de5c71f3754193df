import { type Block, blocksOf, type PromptRequest } from './request.js';

export const CHARS_PER_TOKEN = 2.5;
export type Ttl = '5m' | '1h';

/** One tool or block. A prompt is its segments in the order the model reads them. */
export interface Segment {
  role: 'tool' | 'instructions' | 'user' | 'assistant' | 'system';
  /** Index into `messages`, or -1 for tools and the system prompt. */
  turn: number;
  /** Equal for two segments exactly when the model would see no difference. */
  identity: string;
  /** Characters from the start of the prompt to the end of this segment. */
  end: number;
  breakpoint?: Ttl;
  thinking?: { text: string; signature: string };
}

export interface Prompt {
  segments: Segment[];
  tokens: number;
}

export function tokensIn(chars: number): number {
  return Math.ceil(chars / CHARS_PER_TOKEN);
}

function sortedJson(value: unknown): string {
  return JSON.stringify(value, (key, inner: unknown) => {
    if (key === 'cache_control') return undefined;
    if (typeof inner !== 'object' || inner === null || Array.isArray(inner)) return inner;
    return Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

function identityOf(block: Block): string {
  if (block.type === 'text') return `text ${block.text.length} ${block.text}`;
  if (block.type === 'tool_use') return sortedJson([block.id, block.name, block.input]);
  if (block.type !== 'tool_result') return sortedJson(block);
  return sortedJson([block.tool_use_id, block.is_error ?? false, blocksOf(block.content).map(identityOf)]);
}

const CHARS_A_PAGE = 2500;

function charsIn(block: Block): number {
  switch (block.type) {
    case 'text':
      return block.text.length;
    case 'tool_use':
      return block.name.length + JSON.stringify(block.input).length;
    case 'tool_result':
      return blocksOf(block.content).reduce((sum, inner) => sum + charsIn(inner), 0);
    case 'thinking':
    case 'redacted_thinking':
      return 0;
    // An image or a page costs the same whatever its bytes.
    default:
      return (
        CHARS_A_PAGE *
        (Buffer.from(String(block.source.data), 'base64')
          .toString('latin1')
          .match(/\/Type\s*\/Page\b/g)?.length ?? 1)
      );
  }
}

function ttlOf(control: PromptRequest['cache_control']): Ttl | undefined {
  return control ? (control.ttl ?? '5m') : undefined;
}

export function readPrompt(request: PromptRequest): Prompt {
  const segments: Segment[] = [];
  let end = 0;
  for (const tool of request.tools ?? []) {
    const identity = sortedJson(tool);
    end += identity.length;
    segments.push({ role: 'tool', turn: -1, identity, end, breakpoint: ttlOf(tool.cache_control) });
  }
  const add = (role: Segment['role'], turn: number, block: Block): void => {
    end += charsIn(block);
    segments.push({
      role,
      turn,
      identity: `${role} ${identityOf(block)}`,
      end,
      breakpoint: 'cache_control' in block ? ttlOf(block.cache_control) : undefined,
      thinking: block.type === 'thinking' ? { text: block.thinking, signature: block.signature } : undefined,
    });
  };
  for (const block of blocksOf(request.system)) add('instructions', -1, block);
  for (const [turn, { role, content }] of request.messages.entries())
    for (const block of blocksOf(content)) add(role, turn, block);

  const last = segments.at(-1);
  if (last) last.breakpoint ??= ttlOf(request.cache_control);
  const format = request.output_config?.format;
  return { segments, tokens: tokensIn(end + (format ? JSON.stringify(format.schema).length : 0)) };
}
