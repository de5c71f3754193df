import { contentIn, toolsIn } from '../../providers/sections.js';
import type { ToolSpec } from '../../schema/calls/prompt.js';
import type { Section } from '../../schema/calls/shown-window.js';
import type { Json } from '../../schema/json.js';

type Fields = { [key: string]: Json };

export function tokensIn(sections: Section[]): number {
  return sections.reduce((sum, { tokens }) => sum + tokens, 0);
}

/** A section as a person would read or search it: tools and replies without JSON's quotes and escapes. */
export function readable({ origin, text }: Pick<Section, 'origin' | 'text'>): string {
  if (origin !== 'tools' && origin !== 'reply') return text;
  const block: Json = JSON.parse(text);
  return (origin === 'tools' ? toolsIn(block).map(toolText) : contentIn(block).map(replyText)).join('\n');
}

function toolText({ name, description, input_schema }: ToolSpec): string {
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
