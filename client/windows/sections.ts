import { estimateTokens } from '../../core/text/tokens.js';
import { isGap } from '../../core/windows/frame.js';
import type { Section } from '../../schema/calls/shown-window.js';
import type { Json } from '../../schema/json.js';

type Fields = { [key: string]: Json };

/** A window with its text, and without the trouble of filling its frame. */
export interface Layout {
  /** Every part of the request but its text. */
  settings: Fields;
  sections: Section[];
}

export function layOut(frame: string, texts: string[]): Layout {
  const sections: Section[] = [];
  function walk(node: Json | undefined, role: Section['role']): void {
    if (typeof node !== 'object' || node === null) return;
    if (isGap(node)) {
      for (const origin of node.$blocks) {
        const text = texts[sections.length] ?? '';
        sections.push({ origin, role, tokens: estimateTokens(text), breakpoint: false, text });
      }
      return;
    }
    const own = 'role' in node && (node.role === 'assistant' || node.role === 'system') ? node.role : role;
    for (const child of Object.values(node)) walk(child, own);
    const last = sections.at(-1);
    if ('cache_control' in node && last !== undefined) last.breakpoint = true;
  }

  // Every frame has its gaps in this order, which is also the order in which the model reads them.
  const request: Fields = JSON.parse(frame);
  walk(request.tools, 'tools');
  walk(request.system, 'system');
  walk(request.messages, 'user');
  return { settings: settingsOf(request), sections };
}

export function settingsOf({
  tools: _tools,
  system: _system,
  messages: _messages,
  ...settings
}: Fields): Fields {
  return settings;
}

export function tokensIn(sections: Section[]): number {
  return sections.reduce((sum, { tokens }) => sum + tokens, 0);
}

/** A section as a person would read or search it: tools and replies without JSON's quotes and escapes. */
export function readable({ origin, text }: Pick<Section, 'origin' | 'text'>): string {
  if (origin !== 'tools' && origin !== 'reply') return text;
  return (JSON.parse(text) as Fields[]).map(origin === 'tools' ? toolText : replyText).join('\n');
}

function toolText({ name, description, input_schema }: Fields): string {
  return `${name}: ${description}\n  ${JSON.stringify(input_schema)}`;
}

function replyText(block: Fields): string {
  if (block.type === 'text') return String(block.text);
  if (block.type === 'thinking') return `(thinking) ${block.thinking}`;
  if (block.type !== 'tool_use') return `(${block.type})`;
  return [`→ ${block.name}`, ...valueLines(block.input ?? {}, [])].join('\n');
}

function valueLines(value: Json, path: string[]): string[] {
  if (typeof value !== 'object' || value === null) return [`  ${path.join('.')}: ${value}`];
  if (Array.isArray(value) && value.every((each) => typeof each !== 'object'))
    return valueLines(`[${value.join(', ')}]`, path);
  return Object.entries(value).flatMap(([key, inner]) => valueLines(inner, [...path, key]));
}
