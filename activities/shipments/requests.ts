import { BATCH_DISCOUNT } from '../../core/prices.js';
import { fillFrame } from '../../core/windows/frame.js';
import type { BatchRequest } from '../../providers/anthropic/batches.js';
import type { Price } from '../../schema/calls/prices.js';
import type { Window } from '../../schema/calls/window.js';

/** The window as a shipment carries it: the same request, never streamed. */
export function unstreamed(window: Window): Window {
  if (!window.frame.includes('"stream":true')) return window;
  return { ...window, frame: JSON.stringify({ ...JSON.parse(window.frame), stream: undefined }) };
}

export function batchRequest(nonce: string, number: number, { frame, blocks }: Window): BatchRequest {
  const texts = blocks.map((block) => block.text);
  return { custom_id: `${nonce}-${number}`, params: fillFrame(frame, texts) };
}

/** The number of a request, or null if it is not from the shipment with this nonce. */
export function requestNumber(nonce: string, customId: string): number | null {
  const [, start, number] = /^(.+)-(\d{1,9})$/.exec(customId) ?? [];
  return start === nonce ? Number(number) : null;
}

export function discounted(price: Price): Price {
  const { input, output, cacheWrite, cacheRead } = price;
  return {
    ...price,
    input: input * BATCH_DISCOUNT,
    output: output * BATCH_DISCOUNT,
    cacheWrite: cacheWrite && cacheWrite * BATCH_DISCOUNT,
    cacheRead: cacheRead && cacheRead * BATCH_DISCOUNT,
  };
}
