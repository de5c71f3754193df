import type { Block, Gap } from '../../schema/calls/window.js';
import type { Json } from '../../schema/json.js';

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
