import { requestOf } from '../../core/windows/frame.js';
import type { BatchRequest } from '../../providers/provider.js';
import type { Window } from '../../schema/calls/window.js';

export function batchRequest(nonce: string, number: number, window: Window): BatchRequest {
  return { id: `${nonce}-${number}`, body: requestOf(window) };
}

/** The number of a request, or null if it is not from the shipment with this nonce. */
export function requestNumber(nonce: string, customId: string): number | null {
  const [, start, number] = /^(.+)-(\d{1,9})$/.exec(customId) ?? [];
  return start === nonce ? Number(number) : null;
}
