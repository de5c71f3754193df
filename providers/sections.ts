/** Reads a stored window back, in whichever provider's format it is. */

import { counted } from '../core/text/counts.js';
import { estimateTokens } from '../core/text/tokens.js';
import { isGap } from '../core/windows/frame.js';
import type { ToolSpec } from '../schema/calls/prompt.js';
import type { Content } from '../schema/calls/reply.js';
import type { Section } from '../schema/calls/shown-window.js';
import type { Json } from '../schema/json.js';
import { PROVIDERS } from './index.js';
import type { Protocol } from './provider.js';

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
        const stored = texts[sections.length] ?? '';
        const text =
          origin === 'attachment'
            ? `(a file of ${counted(Buffer.byteLength(stored, 'base64'), 'byte')}, whose tokens only the endpoint counts)`
            : stored;
        sections.push({
          origin,
          role: origin === 'reply' ? 'assistant' : role,
          tokens: origin === 'attachment' ? 0 : estimateTokens(text),
          breakpoint: false,
          text,
        });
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

function decoded<Item>(decode: (protocol: Protocol) => Item[] | null): Item[] {
  return (
    Object.values(PROVIDERS)
      .map(({ protocol }) => decode(protocol))
      .find((items) => items !== null) ?? []
  );
}

export function toolsIn(block: Json): ToolSpec[] {
  return decoded((protocol) => protocol.toolsIn(block));
}

export function contentIn(block: Json): Content {
  return decoded((protocol) => protocol.contentIn(block));
}
