import type { Window } from '../../schema/window.js';

/** The provider adds instructions of its own for tools and output formats. */
const HIDDEN_TOKENS = 1024;

export function bytesOf(window: Window): number {
  return window.blocks.reduce((sum, block) => sum + Buffer.byteLength(block.text), 0);
}

/** No token is shorter than a byte, whether or not the tokenizer normalises the text first. */
export function mostInputTokens(window: Window): number {
  const hidden = /"(tools|output_config)":/.test(window.frame) ? HIDDEN_TOKENS : 0;
  return window.blocks.reduce((sum, block) => sum + mostBytes(block.text), hidden + mostBytes(window.frame));
}

function mostBytes(text: string): number {
  const bytes = Buffer.byteLength(text);
  return bytes === text.length ? bytes : Math.max(bytes, Buffer.byteLength(text.normalize('NFKC')));
}
