/**
 * Each of an agent's windows starts with the previous one, so a call stores only the new suffix. Storage grows only by
 * what each turn adds, and a window is rebuilt by joining the parts of its stint.
 */
import { type SQL, sql } from 'drizzle-orm';
import { hashText } from '../../core/hash.js';
import type { Window } from '../../schema/calls/window.js';
import { unpackText } from '../postgres/columns.js';
import { type Db, query } from '../postgres/query.js';

export const HASH_BYTES = 32;

/** A window without its text: the frame, and the hashes of the blocks end to end. */
export interface Outline {
  frame: string;
  hashes: Buffer;
}

/** The length of the prefix shared with the previous window, in frame characters and in blocks. */
export interface Shared {
  frame: number;
  blocks: number;
}

/** What a call stores: its outline without the shared prefix. */
export interface Part extends Outline {
  shared: Shared;
}

/** Undefined if the two do not begin with the same block. */
export function sharedStart(before: Outline, { frame, blocks }: Window): Shared | undefined {
  const differs = blocks.findIndex(
    ({ text }, at) => !hashText(text).equals(before.hashes.subarray(at * HASH_BYTES, (at + 1) * HASH_BYTES)),
  );
  if (differs === 0) return undefined;
  let same = 0;
  while (same < frame.length && frame[same] === before.frame[same]) same++;
  return { frame: same, blocks: differs === -1 ? blocks.length : differs };
}

/** The outline of the last of these parts, each of which follows the one before. */
export function joinParts(parts: Part[]): Outline {
  const frames: string[] = [];
  const hashes: Buffer[] = [];
  let wanted = { frame: Number.POSITIVE_INFINITY, blocks: Number.POSITIVE_INFINITY };
  for (const { shared, ...own } of parts.toReversed()) {
    frames.push(own.frame.slice(0, Math.max(0, wanted.frame - shared.frame)));
    hashes.push(own.hashes.subarray(0, Math.max(0, wanted.blocks - shared.blocks) * HASH_BYTES));
    wanted = { frame: Math.min(wanted.frame, shared.frame), blocks: Math.min(wanted.blocks, shared.blocks) };
  }
  return { frame: frames.reverse().join(''), hashes: Buffer.concat(hashes.reverse()) };
}

export interface PartRow {
  frame: string;
  hashes: Buffer;
  shared_frame: number;
  shared_blocks: number;
}

/** The columns of a `PartRow`, for the call aliased `call`. */
export function partColumns(jobId: SQL | string): SQL {
  const size = sql.raw(String(HASH_BYTES));
  return sql`
    (select text from stint.blocks where job_id = ${jobId} and hash = substr(call."window", 1, ${size})) as frame,
    substr(call."window", ${size} + 1) as hashes, shared_frame, shared_blocks`;
}

export function toPart(row: PartRow): Part {
  const shared = { frame: row.shared_frame, blocks: row.shared_blocks };
  return { frame: unpackText(row.frame), hashes: row.hashes, shared };
}

/** One part for each turn of the stint, in order. With `before`, only the turns before that one. */
export async function partsOfStint(db: Db, jobId: string, stint: number, before?: number): Promise<Part[]> {
  const rows = await query<PartRow>(
    db,
    sql`
      select ${partColumns(jobId)} from stint.turns turn,
        lateral (select * from stint.calls where lease_id = turn.lease_id and number = turn.call offset 0) call
      where job_id = ${jobId} and stint = ${stint} ${before === undefined ? sql`` : sql`and turn.number < ${before}`}
      order by turn.number`,
  );
  return rows.map(toPart);
}
