import type { Json } from './record.js';

/** Where a block of a window came from. From `tools` on, they are only an agent's. */
export const ORIGINS = [
  'system',
  'brief',
  'markup',
  'context',
  'record',
  'instruction',
  'rules',
  'tools',
  'changes',
  'checks',
  'note',
  'item',
  'reply',
  'result',
  'next',
] as const;
export type Origin = (typeof ORIGINS)[number];

export interface Block {
  origin: Origin;
  text: string;
}

/** Stands in a frame for a string: that many of the following blocks, joined. With `json`, for what it parses to. */
export type Gap = { $blocks: Origin[]; json?: true };

/**
 * The exact request sent to the model, in the form in which it is stored. The frame is the request's JSON
 * with a gap for each long string, so calls that differ only in their text share a frame and most blocks.
 */
export interface Window {
  frame: string;
  blocks: Block[];
  /** As in the frame, for limits and prices. */
  model: string;
  maxTokens: number;
}

export function gap(blocks: Block[]): Gap {
  return { $blocks: blocks.map((block) => block.origin) };
}

export function jsonGap(blocks: Block[]): Gap {
  return { ...gap(blocks), json: true };
}

/** A frame holds the job's output schema, which may have a property of the same name. */
export function isGap(value: Json): value is Gap {
  return typeof value === 'object' && value !== null && '$blocks' in value && Array.isArray(value.$blocks);
}

/** The request. Calls are sent from this same function, so what is shown later is what was sent. */
export function fillFrame(frame: string, texts: string[]): Json {
  let next = 0;
  function fill(value: Json): Json {
    if (typeof value !== 'object' || value === null) return value;
    if (isGap(value)) {
      const from = next;
      next += value.$blocks.length;
      const text = texts.slice(from, next).join('');
      return value.json ? JSON.parse(text) : text;
    }
    const members = value as Record<string, Json>;
    for (const name of Object.keys(members)) members[name] = fill(members[name] as Json);
    return value;
  }
  return fill(JSON.parse(frame));
}
