export const MODES = ['realtime', 'batch'] as const;
export type Mode = (typeof MODES)[number];

/**
 * Why a reply is no answer. `next`: who might do better. `again` is the same model, told what was wrong,
 * and `longer` is the same request with a higher output limit.
 */
export type Fault = { error: string; next: 'again' | 'longer' | 'fallback' | 'nobody' };

/** A Message Batch that has yet to be collected. The provider shows no progress until it ends. */
export interface ShipmentStatus {
  /** The provider's id. Null while it is unconfirmed. */
  id: string | null;
  /** `unconfirmed`: it is being sent, or the reply was lost and it is being looked for. */
  state: 'unconfirmed' | 'open' | 'cancelling' | 'missing';
  requests: number;
  records: number;
  /** The most that it can still cost, in US dollars. */
  reserved: number;
  sentAt: string;
}
