import type { Judged } from '../../core/answers/json-schema.js';
import { finishedText, outcomeOf, usageOf } from '../../core/answers/stop-reasons.js';
import { BATCH_DISCOUNT, scaled } from '../../core/prices.js';
import type { Commit, StintLease } from '../../db/calls/commit.js';
import { updateJob } from '../../db/jobs/jobs.js';
import {
  commitResults,
  countStragglers,
  type RecordResult,
  readUncollected,
  type Uncollected,
} from '../../db/shipments/records.js';
import { closeShipment, markShipment, type Shipment } from '../../db/shipments/shipments.js';
import { ProviderError } from '../../providers/errors.js';
import { priceOf } from '../../providers/index.js';
import type { RemoteBatch } from '../../providers/provider.js';
import type { Fault } from '../../schema/batch/shipment.js';
import type { Completion, Reply } from '../../schema/calls/reply.js';
import type { Reason } from '../../schema/jobs/status.js';
import { judgePack } from '../batch/packs.js';
import { chargeFor } from '../calls/budget.js';
import { type WorkerChecker, workerChecker } from '../custom/answers.js';
import { type ShipmentContext, underLease } from './context.js';
import { sendLess } from './queue.js';
import { manyStragglers, queueFull, shipmentRefused } from './reasons.js';
import { requestNumber } from './requests.js';

const COMMIT_EVERY = { records: 1000, characters: 4 << 20 };
const DOWNLOADS = 3;
/** Stragglers are retried at full price, so the job pauses if they exceed both this and half the shipment. */
const FEW_STRAGGLERS = 20;

/** Commits the results of a shipment that has ended, and closes it. False if the job was interrupted first. */
export function collect(context: ShipmentContext, shipment: Shipment, batch: RemoteBatch): Promise<boolean> {
  return underLease(context, shipment.passId, async (lease, stop) => {
    const collector = new Collector(
      context,
      shipment,
      lease,
      await workerChecker(shipment.brief, context.custom),
    );
    for (let download = 1; !stop.aborted; download++) {
      try {
        return (await collector.download(batch, stop)) && (await collector.close(batch));
      } catch (error) {
        const wasCut = error instanceof ProviderError && error.status === undefined;
        if (!wasCut || (download === DOWNLOADS && !stop.aborted)) throw error;
      }
    }
    return false;
  });
}

class Collector {
  readonly #context: ShipmentContext;
  readonly #shipment: Shipment;
  readonly #lease: StintLease;
  readonly #checker: WorkerChecker;
  #commits = 0;
  #calls = 0;
  #blocked: Reason | undefined;
  #example: string | undefined;
  #schemaRefused = false;

  constructor(context: ShipmentContext, shipment: Shipment, lease: StintLease, checker: WorkerChecker) {
    this.#context = context;
    this.#shipment = shipment;
    this.#lease = lease;
    this.#checker = checker;
  }

  /** Reads from the first line. Results that an earlier download committed are passed over. */
  async download(batch: RemoteBatch, stop: AbortSignal): Promise<boolean> {
    const { nonce, requests, records } = this.#shipment;
    const most = Math.ceil((COMMIT_EVERY.records * requests) / records);
    const replies = new Map<number, Reply | null>();
    let [lines, characters] = [0, 0];
    for await (const { id, reply } of this.#context.api.results(batch.id, stop)) {
      lines++;
      const number = requestNumber(nonce, id);
      if (number !== null) replies.set(number, reply);
      if (reply?.kind === 'completion') characters += reply.text.length;
      if (replies.size < most && characters < COMMIT_EVERY.characters) continue;
      if (!(await this.#save(replies))) return false;
      replies.clear();
      characters = 0;
    }
    if (!(await this.#save(replies))) return false;
    if (lines >= requests) return true;
    if (lines < (batch.leastResults ?? requests))
      throw new ProviderError({
        kind: 'broken',
        message: `the results stopped after ${lines} of ${requests}`,
      });
    // The requests that have no result were never tried.
    return this.#save(new Map(Array.from({ length: requests }, (_, number) => [number, null])));
  }

  /** Pauses before closing, so that a crash in between pauses again and never sends stragglers without consent. */
  async close({ id: providerId, failure }: RemoteBatch): Promise<true> {
    const { ledger, job, api, pause } = this.#context;
    const { id, records, cancelledAt } = this.#shipment;
    const stragglers = await countStragglers(ledger.db, id);
    if (failure !== undefined && cancelledAt === null) {
      if (!failure.isQueueFull) this.#blocked = shipmentRefused(failure.said);
      else if (!sendLess(this.#shipment)) this.#blocked = queueFull(failure.said);
    }
    if (this.#blocked !== undefined) await pause(this.#blocked);
    else if (cancelledAt === null && stragglers > Math.max(FEW_STRAGGLERS, records / 2))
      await pause(manyStragglers(stragglers, records, this.#example));
    await ledger.transaction(async (tx) => {
      // A stopped job now has new results to publish.
      await updateJob(tx, job.id, { settled: false });
      await closeShipment(tx, id);
    });
    await api.discard?.(providerId);
    return true;
  }

  async #save(replies: Map<number, Reply | null>): Promise<boolean> {
    const { ledger } = this.#context;
    const { id } = this.#shipment;
    const requests = await readUncollected(ledger.db, this.#shipment, [...replies.keys()]);
    if (requests.length === 0) return true;
    const entry: Commit = { number: ++this.#commits, blocks: [], calls: [], answers: [], finishes: [] };
    const results: RecordResult[] = [];
    for (const request of requests)
      results.push(...(await this.#enter(entry, request, replies.get(request.number) ?? null)));
    if (this.#schemaRefused) await markShipment(ledger.db, id, { schemaRefused: true });
    return (await commitResults(ledger, this.#lease, id, { entry, results })) === 'saved';
  }

  /** Adds a result to the commit, and says what became of each of its records. */
  async #enter(entry: Commit, request: Uncollected, reply: Reply | null): Promise<RecordResult[]> {
    const { number, records } = request;
    const all = (state: RecordResult['state']): RecordResult[] =>
      records.map(({ index }) => ({ request: number, index, state }));
    if (reply === null) return all('returned');
    entry.calls.push(this.#callOf(request, reply));
    if (reply.kind !== 'completion') return all(this.#afterError(reply));

    const verdicts = await this.#judge(request, reply);
    return records.map(({ index, key }, at): RecordResult => {
      const judged = verdicts[at] ?? null;
      if (judged !== null && 'output' in judged) {
        entry.answers.push({
          key,
          output: judged.output,
          model: this.#shipment.brief.model,
          packed: records.length > 1,
        });
        entry.finishes.push({ index, answeredBy: this.#lease.jobId });
        return { request: number, index, state: 'answered' };
      }
      this.#example ??= judged?.error;
      // As in real time, an answer in a pack does not count as one of the record's attempts.
      const fault =
        judged !== null && records.length === 1 ? { next: 'again' as const, ...judged } : undefined;
      return { request: number, index, state: 'straggler', fault };
    });
  }

  #judge({ records }: Uncollected, reply: Completion): Promise<(Judged | Fault | null)[]> {
    const shown = records.map((record) => record.shown);
    if (shown.length > 1) return judgePack(this.#checker, reply, shown);
    const finished = finishedText(reply);
    return Promise.all(
      shown.map((text) => ('text' in finished ? this.#checker.read(finished.text, text) : finished)),
    );
  }

  /** If the record did not cause the error, it is shipped again and keeps the batch discount. */
  #afterError(reply: Exclude<Reply, Completion>): RecordResult['state'] {
    if (reply.kind === 'blocked') {
      this.#blocked = reply.reason;
      return 'returned';
    }
    if (reply.kind === 'rejected' && this.#shipment.native && reply.cause === 'schema') {
      this.#schemaRefused = true;
      return 'returned';
    }
    this.#example ??= reply.message;
    return 'straggler';
  }

  #callOf({ window, worstCase, records }: Uncollected, reply: Reply): Commit['calls'][number] {
    const { brief } = this.#shipment;
    const price = priceOf({ ...brief, prices: this.#context.job.options.prices }, brief.model);
    return {
      number: ++this.#calls,
      window,
      indexes: records.map((record) => record.index),
      keys: records.map((record) => record.key),
      outcome: outcomeOf(reply),
      usage: usageOf(reply),
      ...chargeFor(reply, price && scaled(price, BATCH_DISCOUNT), worstCase),
      // The provider does not say how long one request took.
      milliseconds: 0,
    };
  }
}
