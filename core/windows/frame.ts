import type { AttachmentPart } from '../../schema/calls/prompt.js';
import type { Block, Gap, Origin, Window } from '../../schema/calls/window.js';
import type { Json } from '../../schema/json.js';

/** Checks for an array, since the job's output schema in the frame may also have a property named `$blocks`. */
export function isGap(value: Json): value is Gap {
  return typeof value === 'object' && value !== null && '$blocks' in value && Array.isArray(value.$blocks);
}

/** Builds a request. Sending and display both use this, so a stored window shows exactly what was sent. */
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

export function requestOf({ frame, blocks }: Window): Json {
  return fillFrame(
    frame,
    blocks.map((block) => block.text),
  );
}

/** Collects a window's blocks while its frame is built. Gaps must be made in the order in which they are written. */
export class BlockList {
  readonly blocks: Block[] = [];

  /** A gap for these blocks, joined. Providers refuse lone surrogates, so those are replaced. */
  text(blocks: Block[]): Gap {
    for (const { origin, text } of blocks) this.blocks.push({ origin, text: text.toWellFormed() });
    return { $blocks: blocks.map((block) => block.origin) };
  }

  /** `prefix` makes a data URL of it. */
  attachment({ data, tokens, mostTokens }: AttachmentPart, prefix?: string): Gap {
    const start = prefix === undefined ? [] : this.text([{ origin: 'markup', text: prefix }]).$blocks;
    this.blocks.push({ origin: 'attachment', text: data, size: { tokens, mostTokens } });
    return { $blocks: [...start, 'attachment'] };
  }

  json(origin: Origin, value: unknown): Gap {
    const text = JSON.stringify(value, (_key, each: unknown) =>
      typeof each === 'string' ? each.toWellFormed() : each,
    );
    return { ...this.text([{ origin, text }]), json: true };
  }
}
