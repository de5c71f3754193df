/**
 * Creating a batch is not idempotent, so when its reply is lost the batch is looked for by its nonce. Where the
 * provider keeps no metadata, the candidates are those of the same size and time, and only their results show it.
 */
import {
  claimedIds,
  confirmShipment,
  markShipment,
  type Shipment,
  withdrawShipment,
} from '../../db/shipments/shipments.js';
import { ProviderError } from '../../providers/errors.js';
import type { BatchApi, RemoteBatch } from '../../providers/provider.js';
import type { ShipmentContext } from './context.js';
import { requestNumber } from './requests.js';

/** Seconds after its upload stopped for which a Message Batch may yet appear. A later one is billed twice. */
const GRACE = 120;
/** Seconds by which the provider's clock may differ from ours. */
const SKEW = 600;

/** `likely`: a possible match has not ended yet. `unseen`: there is no possible match so far. */
type Search = 'settled' | 'likely' | 'unseen';

/** Confirms an unconfirmed shipment, or withdraws it once it cannot be at the provider. Cancels nothing. */
export async function findOrphan({ ledger, api }: ShipmentContext, shipment: Shipment): Promise<Search> {
  const { db } = ledger;
  const similar = await findSimilar(api, shipment).catch(ifAbsent<RemoteBatch[]>([]));
  const own = similar.find((batch) => batch.nonce === shipment.nonce);
  if (own !== undefined) {
    await confirmShipment(db, shipment.id, own.id);
    return 'settled';
  }
  const strangers = [...shipment.strangers];
  const known = [
    ...strangers,
    ...(await claimedIds(
      db,
      similar.map((batch) => batch.id),
    )),
  ];
  const candidates = similar.filter((batch) => !known.includes(batch.id));

  for (const { id } of candidates.filter((batch) => batch.state === 'ended')) {
    if (await hasNonce(api, id, shipment.nonce).catch(ifAbsent(false))) {
      await confirmShipment(db, shipment.id, id);
      return 'settled';
    }
    strangers.push(id);
    await markShipment(db, shipment.id, { strangers });
  }
  if (candidates.some((batch) => batch.state !== 'ended')) return 'likely';
  if (shipment.sinceUpload < GRACE) return 'unseen';
  await withdrawShipment(db, shipment.id);
  return 'settled';
}

async function findSimilar(api: BatchApi, shipment: Shipment): Promise<RemoteBatch[]> {
  const intendedAt = shipment.createdAt.getTime();
  const latest = intendedAt + (shipment.age - shipment.sinceUpload + GRACE + SKEW) * 1000;
  const found: RemoteBatch[] = [];
  for await (const batch of api.list()) {
    if (batch.createdAt < intendedAt - SKEW * 1000) break;
    if (batch.nonce === shipment.nonce) return [batch];
    if (batch.nonce === undefined && batch.requests === shipment.requests && batch.createdAt <= latest)
      found.push(batch);
  }
  return found;
}

/** Reads one line, since the batch may belong to someone else. */
async function hasNonce(api: BatchApi, id: string, nonce: string): Promise<boolean> {
  for await (const result of api.results(id)) return requestNumber(nonce, result.id) !== null;
  throw new ProviderError({ kind: 'broken', message: 'the results were empty' });
}

function ifAbsent<T>(value: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof ProviderError && error.isAbsent) return value;
    throw error;
  };
}
