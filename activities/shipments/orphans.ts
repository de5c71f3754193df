/**
 * Creating a Message Batch is not idempotent and carries no metadata. So when its reply is lost, the
 * candidates are those of the same size and time, and only their results can show the nonce.
 */
import {
  claimedIds,
  confirmShipment,
  markShipment,
  type Shipment,
  withdrawShipment,
} from '../../db/shipments/shipments.js';
import { type MessageBatch, type Provider, ProviderError } from '../../providers/anthropic/batches.js';
import type { ShipmentContext } from './context.js';
import { requestNumber } from './requests.js';

/** Seconds after its upload stopped for which a Message Batch may yet appear. A later one is billed twice. */
const GRACE = 120;
/** Seconds by which the provider's clock may differ from ours. */
const SKEW = 600;

/** `likely`: a candidate has yet to end. `unseen`: there is none so far. */
type Search = 'settled' | 'likely' | 'unseen';

/** Confirms an unconfirmed shipment, or withdraws it once it cannot be at the provider. Cancels nothing. */
export async function findOrphan({ ledger, provider }: ShipmentContext, shipment: Shipment): Promise<Search> {
  const { db } = ledger;
  const lookalikes = await findLookalikes(provider, shipment).catch(ifAbsent<MessageBatch[]>([]));
  const strangers = [...shipment.strangers];
  const known = [
    ...strangers,
    ...(await claimedIds(
      db,
      lookalikes.map((batch) => batch.id),
    )),
  ];
  const candidates = lookalikes.filter((batch) => !known.includes(batch.id));

  for (const { id } of candidates.filter((batch) => batch.status === 'ended')) {
    if (await bearsNonce(provider, id, shipment.nonce).catch(ifAbsent(false))) {
      await confirmShipment(db, shipment.id, id);
      return 'settled';
    }
    strangers.push(id);
    await markShipment(db, shipment.id, { strangers });
  }
  if (candidates.some((batch) => batch.status !== 'ended')) return 'likely';
  if (shipment.sinceUpload < GRACE) return 'unseen';
  await withdrawShipment(db, shipment.id);
  return 'settled';
}

async function findLookalikes(provider: Provider, shipment: Shipment): Promise<MessageBatch[]> {
  const intendedAt = shipment.createdAt.getTime();
  const latest = intendedAt + (shipment.age - shipment.sinceUpload + GRACE + SKEW) * 1000;
  const found: MessageBatch[] = [];
  for await (const batch of provider.list()) {
    if (batch.createdAt < intendedAt - SKEW * 1000) break;
    if (batch.requests === shipment.requests && batch.createdAt <= latest) found.push(batch);
  }
  return found;
}

/** Reads one line, so no more of a stranger's results than it takes to rule them out. */
async function bearsNonce(provider: Provider, id: string, nonce: string): Promise<boolean> {
  for await (const { customId } of provider.results(id)) return requestNumber(nonce, customId) !== null;
  throw new ProviderError({ kind: 'broken', message: 'the results were empty' });
}

function ifAbsent<T>(value: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof ProviderError && error.isAbsent) return value;
    throw error;
  };
}
