import { setTimeout } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../core/errors.js';
import { isOutage, withoutQuery } from '../db/postgres/connection.js';
import type { Ledger } from '../db/postgres/query.js';
import { isLedgerQuiet, unindexedPasses } from '../db/search/backlog.js';
import { indexSegments, type Progress, searchedPasses } from '../db/search/indexing.js';
import type { SearchedPass } from '../db/search/segments.js';
import { embedSegments, similarJobs, unembeddedSegments } from '../db/search/vectors.js';
import { embedText } from '../providers/embedding.js';
import { obtainModel } from '../providers/embedding-model.js';

const LOOK_EVERY = 3000;
/** Embedding can take hours, so it stops this often for new records to be indexed by their words. */
const EMBED_FOR = 120_000;

/**
 * Brings the search index up to date while no job is running, and gives way within a segment when one starts. It
 * then embeds the jobs that have been searched by meaning. Nothing depends on it: a search does whatever this has not.
 */
export class Indexer {
  /** It stays true until a look finds nothing to do, so that the stack does not stop between two. */
  busy = false;
  #hasWorked = false;
  readonly #ledger: Ledger;
  readonly #log: Logger;
  readonly #draining: AbortSignal;
  /** Passes that are left to the next search, which will report the error to a person. */
  readonly #failed = new Set<number>();

  constructor(ledger: Ledger, log: Logger, draining: AbortSignal) {
    this.#ledger = ledger;
    this.#log = log;
    this.#draining = draining;
  }

  async run(): Promise<void> {
    for (await setTimeout(LOOK_EVERY); !this.#draining.aborted; await setTimeout(LOOK_EVERY)) {
      this.#hasWorked = false;
      // The sweeper reports a ledger that is out of reach.
      await this.#look().catch(() => {});
      this.busy = this.#hasWorked;
    }
  }

  async #look(): Promise<void> {
    const { db } = this.#ledger;
    if (!(await this.#hasTime())) return;
    for (const pass of await unindexedPasses(db)) {
      if (!(await this.#work(pass, indexSegments(this.#ledger, pass)))) return;
    }
    const jobIds = await similarJobs(db);
    if (jobIds.length === 0) return;
    const passes = (await searchedPasses(db, jobIds)).filter(({ id }) => !this.#failed.has(id));
    const until = Date.now() + EMBED_FOR;
    for (const segment of (await unembeddedSegments(db, passes)).reverse()) {
      const steps = embedSegments(db, [segment], (texts) => this.#embed(texts), 'end');
      if (!(await this.#work(segment.pass, steps)) || Date.now() > until) return;
    }
  }

  /** False if it had to give way. */
  async #work(pass: SearchedPass, steps: AsyncIterable<Progress>): Promise<boolean> {
    if (this.#failed.has(pass.id)) return true;
    this.busy = this.#hasWorked = true;
    try {
      for await (const _ of steps) if (!(await this.#hasTime())) return false;
    } catch (error) {
      if (isOutage(error)) throw error;
      this.#failed.add(pass.id);
      this.#log.warn({ job: pass.jobId, error: messageOf(withoutQuery(error)) }, 'a job was not indexed');
    }
    return true;
  }

  /** One after another, so that it takes only one core. */
  async #embed(texts: string[]): Promise<Float32Array[]> {
    const folder = await obtainModel(process.env, (line) => this.#log.info(line), this.#draining);
    const vectors: Float32Array[] = [];
    for (const text of texts) vectors.push(await embedText(folder, text));
    return vectors;
  }

  async #hasTime(): Promise<boolean> {
    return !this.#draining.aborted && (await isLedgerQuiet(this.#ledger.db));
  }
}
