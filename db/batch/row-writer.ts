/** Stores the rows of a new pass. */

import { sum } from '../../core/text/counts.js';
import type { Db } from '../postgres/query.js';
import type { Reader } from './answers.js';
import { finishCarried, reuseAnswers } from './answers.js';
import type { Load } from './loads.js';
import { insertPass, type NewPass, recount } from './passes.js';
import type { NewRecord } from './records.js';
import { insertRecords, markDuplicates } from './records.js';

const CHUNK_ROWS = 1000;
const CHUNK_CHARACTERS = 4 << 20;

export function writeRows(
  tx: Db,
  jobId: string,
  passId: number,
  rows: AsyncIterable<NewRecord>,
): Promise<void> {
  return inChunks(rows, async (chunk) => {
    await tx.execute(insertRecords(jobId, passId, chunk));
  });
}

/** `isLarge` is asked once the input has begun to be read. */
export interface LargeInput {
  load: Load;
  isLarge(): boolean;
}

/** Stores an input's records as a new pass, and returns its id. A large one goes by way of a load. */
export async function writeInput(
  tx: Db,
  jobId: string,
  pass: NewPass,
  rows: AsyncIterable<NewRecord>,
  large: LargeInput | undefined,
): Promise<number> {
  let to: Load | number | undefined;
  await inChunks(rows, async (chunk, isLast) => {
    to ??= !isLast && large?.isLarge() ? await large.load.open(jobId, pass) : await insertPass(tx, pass);
    await (typeof to === 'number' ? tx.execute(insertRecords(jobId, to, chunk)) : to.write(chunk));
  });
  return typeof to === 'object' ? to.attach(tx, pass) : Number(to);
}

/** Postgres writes one chunk while the next is made. The last may be empty. */
async function inChunks(
  rows: AsyncIterable<NewRecord>,
  write: (chunk: NewRecord[], isLast: boolean) => Promise<unknown>,
): Promise<void> {
  let [chunk, characters]: [NewRecord[], number] = [[], 0];
  let writing: Promise<unknown> = Promise.resolve();
  async function flush(isLast: boolean): Promise<void> {
    await writing;
    writing = write(chunk, isLast);
    // Its failure is thrown where it is next awaited.
    writing.catch(() => {});
    [chunk, characters] = [[], 0];
  }
  try {
    for await (const row of rows) {
      chunk.push(row);
      characters += row.text.length + row.fields.length + sum(row.blocks ?? [], ({ text }) => text.length);
      if (chunk.length >= CHUNK_ROWS || characters >= CHUNK_CHARACTERS) await flush(false);
    }
    await flush(true);
  } finally {
    await writing;
  }
}

/** Finishes the rows that need no call. `notSent` is the error for a row that has left the input unanswered. */
export async function openPass(
  tx: Db,
  reader: Reader,
  passId: number,
  notSent: string | null,
): Promise<void> {
  await markDuplicates(tx, passId);
  await reuseAnswers(tx, reader, passId);
  if (notSent !== null) await finishCarried(tx, reader.jobId, passId, notSent);
  await recount(tx, passId);
}
