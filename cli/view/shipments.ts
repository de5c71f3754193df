import prettyMilliseconds from 'pretty-ms';
import { dollarText } from '../../core/text/money.js';
import type { ShipmentStatus } from '../../schema/batch/shipment.js';
import type { JobStatus } from '../../schema/jobs/status.js';
import { counted } from './text.js';

const MOST_LISTED = 5;

export const NO_PROGRESS =
  'The provider shows no progress until a shipment ends, which may take up to 24 hours.';

const STATES: Record<ShipmentStatus['state'], string> = {
  open: '',
  unconfirmed: 'not yet confirmed by the provider, and not sent again while it may be there',
  cancelling: 'being cancelled; what was answered will be kept',
  missing: 'missing at the provider',
};

export function shipmentRows({ shipments }: JobStatus): string[][] {
  if (shipments.length === 0) return [];
  const more = shipments.length - MOST_LISTED;
  const lines = [
    ...shipments.slice(0, MOST_LISTED).map(shipmentText),
    ...(more > 0 ? [`and ${more} more`] : []),
    NO_PROGRESS,
  ];
  return lines.map((line, at) => [at === 0 ? 'Shipments' : '', line]);
}

function shipmentText({ id, state, records, reserved, sentAt }: ShipmentStatus): string {
  const age = prettyMilliseconds(Math.max(1000, Date.now() - Date.parse(sentAt)), { compact: true });
  const parts = [
    `${id === null ? '' : `${id}: `}${counted(records, 'record')}`,
    `sent ${age} ago`,
    reserved > 0 && `at most ${dollarText(reserved)}`,
    STATES[state],
  ];
  return parts.filter(Boolean).join(', ');
}
