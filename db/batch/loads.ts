/**
 * A large input is committed in pieces, to a pass that no revision has yet, beside the transaction of its submission.
 * If that is cut short, the folder's next submission writes only from the first piece that is missing or differs.
 */
import { randomUUID } from 'node:crypto';
import { and, eq, gte, inArray, type SQL, sql } from 'drizzle-orm';
import { serviceError } from '../../core/errors.js';
import { tryLockFolder } from '../jobs/jobs.js';
import { type Db, digestOf, type Ledger } from '../postgres/query.js';
import { passes, records } from '../tables/jobs.js';
import { loadPieces, loads } from '../tables/loads.js';
import { insertPass, type NewPass } from './passes.js';
import { insertRecords, type NewRecord } from './records.js';

interface Place {
  host: string;
  out: string;
}

const at = ({ host, out }: Place): SQL | undefined => and(eq(loads.host, host), eq(loads.out, out));

/** One submission's use of its folder's load. The submission holds the folder's lock. */
export class Load {
  readonly #ledger: Ledger;
  readonly #place: Place;
  readonly #owner = randomUUID();
  #open: { jobId: string; passId: number } | undefined;
  /** The digests of the pieces that were stored before, by their first indexes, for as long as they match. */
  #stored = new Map<number, Buffer>();
  #next = 0;

  constructor(ledger: Ledger, place: Place) {
    this.#ledger = ledger;
    this.#place = place;
  }

  /** The id that a new job needs in order to take up what is stored. */
  async storedJobId(tx: Db): Promise<string | undefined> {
    const isUnused = sql`not exists (select from stint.jobs where id = job_id)`;
    return (
      await tx
        .select()
        .from(loads)
        .where(and(at(this.#place), isUnused))
    )[0]?.jobId;
  }

  async open(jobId: string, pass: NewPass): Promise<this> {
    await this.#ledger.transaction(async (tx) => {
      await dropLoads(tx, and(at(this.#place), sql`job_id <> ${jobId}`));
      const mine = { owner: this.#owner, touchedAt: sql`now()` };
      const [found] = await tx.update(loads).set(mine).where(at(this.#place)).returning();
      const passId = found?.passId ?? (await insertPass(tx, { ...pass, revisionId: null }));
      if (found === undefined) await tx.insert(loads).values({ ...this.#place, ...mine, jobId, passId });
      const pieces = await tx.select().from(loadPieces).where(eq(loadPieces.passId, passId));
      this.#stored = new Map(pieces.map(({ first, digest }) => [first, digest]));
      this.#open = { jobId, passId };
    });
    return this;
  }

  /** Takes the next records, whose indexes follow on from the last. */
  async write(rows: NewRecord[]): Promise<void> {
    const { jobId, passId } = this.#opened();
    const first = this.#next;
    const statement = insertRecords(jobId, passId, rows);
    const digest = digestOf(statement);
    if (!this.#stored.get(first)?.equals(digest)) {
      await this.#ledger.transaction(async (tx) => {
        await this.#cutAt(tx, first);
        await tx.execute(statement);
        await tx.insert(loadPieces).values({ passId, first, digest });
      });
    }
    this.#next += rows.length;
  }

  /** Makes the pass a revision's, in the submission's own transaction. Returns its id. */
  async attach(tx: Db, pass: NewPass): Promise<number> {
    const { passId } = this.#opened();
    await this.#cutAt(tx, this.#next);
    await tx.delete(loads).where(eq(loads.passId, passId));
    await tx.update(passes).set(pass).where(eq(passes.id, passId));
    return passId;
  }

  /** Removes what was stored and not attached. */
  async drop(): Promise<void> {
    if (this.#open !== undefined)
      await dropUnlessInUse(this.#ledger, this.#place, eq(loads.owner, this.#owner));
  }

  #opened(): { jobId: string; passId: number } {
    if (this.#open === undefined) throw new Error('A load was used before it was opened.');
    return this.#open;
  }

  /** Locks the load, and removes what an earlier submission stored from `index` on. */
  async #cutAt(tx: Db, index: number): Promise<void> {
    const { passId } = this.#opened();
    const { rowCount } = await tx
      .update(loads)
      .set({ touchedAt: sql`now()` })
      .where(eq(loads.owner, this.#owner));
    // A submission whose connection broke has lost the folder's lock, and another may have gone on from it.
    if (rowCount === 0)
      throw serviceError(
        'load-taken',
        `Another command has taken over the input for ${this.#place.out}.`,
        'Run this one again.',
      );
    if (this.#stored.size === 0) return;
    await tx.delete(records).where(and(eq(records.passId, passId), gte(records.index, index)));
    await tx.delete(loadPieces).where(and(eq(loadPieces.passId, passId), gte(loadPieces.first, index)));
    this.#stored.clear();
  }
}

/** Removes loads with their records, and the text of those that never became a job. */
async function dropLoads(tx: Db, which: SQL | undefined): Promise<void> {
  const found = await tx.select().from(loads).where(which).for('update');
  for (const { jobId } of found)
    await tx.execute(sql`
      delete from stint.blocks where job_id = ${jobId} and not exists (select from stint.jobs where id = ${jobId})`);
  if (found.length > 0)
    await tx.delete(passes).where(
      inArray(
        passes.id,
        found.map(({ passId }) => passId),
      ),
    );
}

/** A submission that is under way may be counting on the text. */
async function dropUnlessInUse(ledger: Ledger, place: Place, which: SQL): Promise<void> {
  await ledger.transaction(async (tx) => {
    if (await tryLockFolder(tx, place.host, place.out)) await dropLoads(tx, and(at(place), which));
  });
}

export async function dropAbandonedLoads(ledger: Ledger): Promise<void> {
  const isOld = sql`touched_at < now() - interval '1 day'`;
  for (const place of await ledger.db.select().from(loads).where(isOld))
    await dropUnlessInUse(ledger, place, isOld);
}

/** For before a job's text is removed, some of which a load counts on. */
export function dropLoadsOf(tx: Db, jobId: string): Promise<void> {
  return dropLoads(tx, eq(loads.jobId, jobId));
}
