import { randomBytes } from 'node:crypto';
import { limitsOf, limitsOfPass, needsKeyAt } from '../../core/jobs/limits.js';
import { BATCH_DISCOUNT, scaled } from '../../core/prices.js';
import { briefTokens } from '../../core/templates/brief.js';
import { budgetReached, unknownPrice } from '../../core/text/money.js';
import type { Pass } from '../../db/batch/passes.js';
import { readRecords } from '../../db/batch/records.js';
import { commit, type StintLease } from '../../db/calls/commit.js';
import type { Job } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import { type Shippable, shippable } from '../../db/shipments/records.js';
import {
  commitments,
  confirmShipment,
  openShipments,
  recordShipment,
  wasSchemaRefused,
  withdrawShipment,
} from '../../db/shipments/shipments.js';
import { ProviderError } from '../../providers/errors.js';
import { encode, packSize, priceOf } from '../../providers/index.js';
import { intoPacks, packPrompt } from '../batch/packs.js';
import { splitAnswered, tasksFor, withAttachment } from '../batch/task.js';
import { worstCase } from '../calls/budget.js';
import { MOST_REQUESTS, ShipmentBuilder } from './builder.js';
import { type ShipmentContext, underLease } from './context.js';
import { queueLimitOf } from './queue.js';
import { noBatchRoutes, shipmentRefused } from './reasons.js';

/** So few returned records are not worth another day's wait. */
const SMALL_REMAINDER = 10;
const MOST_RECORDS = 100_000;
const READ_AT_ONCE = { records: 1000, bytes: 8 << 20 };

function roomIn(job: Job, pass: Pass): number {
  return limitsOfPass(job.options, pass).windowTokens - briefTokens(pass.brief);
}

function nextRecords(db: Db, job: Job, pass: Pass, most: number): Promise<Shippable[]> {
  return shippable(db, { jobId: job.id, passId: pass.id }, roomIn(job, pass), most);
}

export async function hasRecordsToShip(db: Db, job: Job, pass: Pass): Promise<boolean> {
  if (limitsOfPass(job.options, pass).mode !== 'batch') return false;
  const records = await nextRecords(db, job, pass, SMALL_REMAINDER + 1);
  return records.length > SMALL_REMAINDER || records.some((record) => !record.wasReturned);
}

/** Sends the next shipment of a pass, as large as the budget allows. False if nothing could be done yet. */
export async function sendNext(context: ShipmentContext, pass: Pass): Promise<boolean> {
  const { ledger, job } = context;
  if (queueLimitOf(job.id) && (await openShipments(ledger.db, job.id)).length > 0) return false;
  try {
    return await underLease(context, pass.id, (lease) => loadAndSend(context, pass, lease));
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    if (error.isAbsent) await context.pause(noBatchRoutes(pass.brief.endpoint));
    else if (error.reply.kind === 'rejected') await context.pause(shipmentRefused(error.message));
    else throw error;
    return true;
  }
}

async function loadAndSend(context: ShipmentContext, pass: Pass, lease: StintLease): Promise<boolean> {
  const { ledger, job, api, pause } = context;
  const { budget = Number.POSITIVE_INFINITY, chosenBudget, prices } = limitsOf(job.options);
  if (chosenBudget && priceOf({ ...pass.brief, prices }, pass.brief.model) === null) {
    await pause(unknownPrice(pass.brief.model));
    return true;
  }
  // A request that fails here leaves no doubt behind, which one that fails to create may.
  await api.checkAccess();

  const { spent, reserved } = await commitments(ledger.db, job.id);
  const nonce = `stint${randomBytes(12).toString('hex')}`;
  const queueLimit = queueLimitOf(job.id);
  const builder = new ShipmentBuilder(nonce, budget - spent - reserved, queueLimit?.mostRequests);
  const unaffordable = await load(context, pass, lease, builder);
  if (builder.requests.length === 0) {
    if (unaffordable === null) return true;
    // What is reserved will settle for less.
    if (reserved > 0) return false;
    await pause(budgetReached(budget, spent, unaffordable));
    return true;
  }

  const owner = { jobId: job.id, passId: pass.id, leaseId: lease.id, needsKey: needsKeyAt(job, pass.brief) };
  const id = await recordShipment(
    ledger,
    job.epoch,
    { ...owner, brief: pass.brief, nonce, native: builder.native },
    builder,
  );
  if (id === null) return false;
  if (queueLimit) queueLimit.sentAlone = id;
  // From here a crash or a lost reply leaves an unconfirmed shipment, which is looked for before it is sent again.
  const created = await api.create(builder.body, nonce).catch(async (error: unknown) => {
    if (error instanceof ProviderError && error.wasRefused) await withdrawShipment(ledger.db, id);
    throw error;
  });
  // This worker was frozen for so long that its intent was withdrawn, so nobody would collect the answers.
  if (!(await confirmShipment(ledger.db, id, created.id))) await api.cancel(created.id);
  return true;
}

/** Fills the shipment in input order. Returns the worst case of the first request left out, if one was. */
async function load(
  { ledger, job }: ShipmentContext,
  pass: Pass,
  lease: StintLease,
  builder: ShipmentBuilder,
): Promise<number | null> {
  const { db } = ledger;
  const { brief } = pass;
  const limits = limitsOfPass(job.options, pass);
  const { maxTokens, prices } = limits;
  const size = packSize(brief, limits.pack);
  const price = priceOf({ ...brief, prices }, brief.model);
  const enforceSchema = !(await wasSchemaRefused(db, pass.id));
  const wanted = await nextRecords(db, job, pass, Math.min(MOST_RECORDS, MOST_REQUESTS * size));

  let commits = 0;
  for (const indexes of inPages(wanted, size * Math.ceil(READ_AT_ONCE.records / size))) {
    const records = await readRecords(db, job.id, pass, indexes);
    const { wanted: unanswered, finishes } = await splitAnswered(
      db,
      { jobId: job.id, brief, limits },
      records,
    );
    if (finishes.length > 0)
      await commit(db, lease, { number: ++commits, blocks: [], calls: [], answers: [], finishes });
    for (const record of records) builder.store.alreadyStored(record);
    for (const tasks of intoPacks(tasksFor(brief, unanswered), size, roomIn(job, pass))) {
      const pack = await Promise.all(tasks.map((task) => withAttachment(db, job.id, task)));
      const window = encode(brief, packPrompt(brief, pack, { maxTokens, enforceSchema, batched: true }));
      const dollars = price === null ? 0 : worstCase(scaled(price, BATCH_DISCOUNT), window);
      if (!builder.add(window, pack, dollars)) return dollars;
    }
  }
  return null;
}

function* inPages(records: Shippable[], most: number): Generator<number[]> {
  let page: number[] = [];
  let bytes = 0;
  for (const record of records) {
    page.push(record.index);
    bytes += record.bytes;
    if (page.length < most && bytes < READ_AT_ONCE.bytes) continue;
    yield page;
    [page, bytes] = [[], 0];
  }
  if (page.length > 0) yield page;
}
