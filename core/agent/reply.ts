/** What a model's reply asks for. */

import type { Content, StopReason } from '../../schema/calls/reply.js';
import type { Json } from '../../schema/json.js';
import { isFinished } from '../answers/stop-reasons.js';

export interface ToolRequest {
  /** Null for a reply that calls no tool, which is taken as a request to finish. */
  id: string | null;
  name: string;
  input: Json;
}

export function textOf(content: Content): string {
  return content.map((block) => (block.type === 'text' ? String(block.text ?? '') : '')).join('');
}

/** The tool calls in a reply. Those of a reply that was cut off, refused or malformed are ignored. */
export function requestsOf(content: Content, stopReason: StopReason): ToolRequest[] {
  if (!isFinished(stopReason)) return [];
  const calls = content
    .filter((block) => block.type === 'tool_use')
    .map(({ id, name, input = {} }) => ({ id: String(id), name: String(name), input }));
  if (calls.length > 0 || textOf(content).trim() === '') return calls;
  return [{ id: null, name: 'finish', input: { summary: textOf(content) } }];
}

/** Whether the reply goes into later windows. One that does not is left out whole, which the API allows. */
export function isReplayed(content: Content, stopReason: StopReason): boolean {
  if (stopReason !== 'pause_turn') return requestsOf(content, stopReason).length > 0;
  return textOf(content).trim() !== '' && !content.some((block) => block.type === 'tool_use');
}

/** Names a tool call, for a person and as the handle of its output. Positions count from 1. */
export function callId({ turn, position }: { turn: number; position: number }): string {
  return `t${turn}.${position}`;
}
