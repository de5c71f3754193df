import type { Window } from '../../schema/calls/window.js';
import { sum } from '../text/counts.js';
import { BYTES_PER_TOKEN } from '../text/tokens.js';

/** Above this the reply is streamed, since a connection that is silent for minutes gets dropped. */
export const MOST_UNSTREAMED_TOKENS = 8192;

/** An attachment counts as the text that would take as many tokens. */
export function bytesOf(window: Pick<Window, 'blocks'>): number {
  return sum(window.blocks, ({ size, text }) =>
    size ? BYTES_PER_TOKEN * size.tokens : Buffer.byteLength(text),
  );
}

/** An upper bound on input tokens: no token is shorter than a byte, before or after Unicode normalisation. */
export function mostInputTokens(window: Window): number {
  return (
    window.hiddenTokens +
    mostBytes(window.frame) +
    sum(window.blocks, ({ size, text }) => size?.mostTokens ?? mostBytes(text))
  );
}

/** Whether the window's fixed prefix seems long enough for its model to cache. */
export function isCacheable({ blocks, leastCachedTokens }: Window): boolean {
  const end = blocks.findIndex(({ origin }) => ['markup', 'record', 'attachment'].includes(origin));
  const bytes = bytesOf({ blocks: blocks.slice(0, Math.max(0, end)) });
  return leastCachedTokens !== null && bytes / BYTES_PER_TOKEN >= leastCachedTokens;
}

function mostBytes(text: string): number {
  const bytes = Buffer.byteLength(text);
  return bytes === text.length ? bytes : Math.max(bytes, Buffer.byteLength(text.normalize('NFKC')));
}
