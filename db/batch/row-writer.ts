/** Stores the rows of a new pass. */

import { sum } from '../../core/text/counts.js';
import type { Db } from '../postgres/query.js';
import type { Reader } from './answers.js';
import { finishCarried, reuseAnswers } from './answers.js';
import { recount } from './passes.js';
import type { NewRecord } from './records.js';
import { insertRecords, markDuplicates } from './records.js';

const CHUNK_ROWS = 1000;
const CHUNK_CHARACTERS = 4 << 20;

/** Postgres writes one chunk while the next is made. */
export async function writeRows(
  tx: Db,
  jobId: string,
  passId: number,
  rows: AsyncIterable<NewRecord>,
): Promise<void> {
  let [chunk, characters]: [NewRecord[], number] = [[], 0];
  let writing: Promise<void> = Promise.resolve();
  async function flush(): Promise<void> {
    await writing;
    writing = insertRecords(tx, jobId, passId, chunk);
    // Its failure is thrown where it is next awaited.
    writing.catch(() => {});
    [chunk, characters] = [[], 0];
  }
  try {
    for await (const row of rows) {
      chunk.push(row);
      characters += row.text.length + row.fields.length + sum(row.blocks ?? [], ({ text }) => text.length);
      if (chunk.length >= CHUNK_ROWS || characters >= CHUNK_CHARACTERS) await flush();
    }
    await flush();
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
