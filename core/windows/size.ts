import type { Window } from '../../schema/calls/window.js';
import { sum } from '../text/counts.js';
import { BYTES_PER_TOKEN } from '../text/tokens.js';

/** The provider adds instructions of its own for tools and output formats. */
const HIDDEN_TOKENS = 1024;

/** The shortest prefix, in tokens, that older models cache. */
const LEAST_CACHED: [RegExp, number][] = [
  [/^claude-(haiku-4-5|opus-4-[56])/, 4096],
  [/^claude-opus-4-7/, 2048],
  [/^claude-(opus-4-8|sonnet-4-6|sonnet-5(-\d{8})?$)/, 1024],
];

export function bytesOf(window: Window): number {
  return sum(window.blocks, (block) => Buffer.byteLength(block.text));
}

/** No token is shorter than a byte, whether or not the tokenizer normalises the text first. */
export function mostInputTokens(window: Window): number {
  const hidden = /"(tools|output_config)":/.test(window.frame) ? HIDDEN_TOKENS : 0;
  return hidden + mostBytes(window.frame) + sum(window.blocks, (block) => mostBytes(block.text));
}

/** Whether the window's fixed prefix seems long enough for its model to cache. */
export function isCacheable({ frame, blocks, model }: Window): boolean {
  const end = blocks.findIndex(({ origin }) => origin === 'markup' || origin === 'record');
  const bytes = blocks.slice(0, Math.max(0, end)).reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  const least = LEAST_CACHED.find(([models]) => models.test(model))?.[1] ?? 512;
  return bytes / BYTES_PER_TOKEN >= least && frame.includes('"cache_control"');
}

function mostBytes(text: string): number {
  const bytes = Buffer.byteLength(text);
  return bytes === text.length ? bytes : Math.max(bytes, Buffer.byteLength(text.normalize('NFKC')));
}
