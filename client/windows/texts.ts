import { serviceError } from '../../core/errors.js';
import { readBlocks } from '../../db/calls/calls.js';
import { HASH_BYTES, type Outline } from '../../db/calls/outlines.js';
import type { Db } from '../../db/postgres/query.js';

function hashesOf({ hashes }: Outline): string[] {
  return Array.from({ length: hashes.length / HASH_BYTES }, (_, at) =>
    hashes.toString('hex', at * HASH_BYTES, (at + 1) * HASH_BYTES),
  );
}

/** Reads the blocks of these outlines at once. The result gives the texts of any outline made of them. */
export async function loadTexts(
  db: Db,
  jobId: string,
  outlines: Outline[],
): Promise<(outline: Outline) => string[]> {
  const texts = await readBlocks(db, jobId, [...new Set(outlines.flatMap(hashesOf))]);
  return (outline) =>
    hashesOf(outline).map((hash) => {
      const text = texts.get(hash);
      if (text !== undefined) return text;
      throw serviceError(
        'block-missing',
        `Part of a stored window of job ${jobId} is missing from the database.`,
        'Restore the database from a backup. The job itself can go on without it.',
      );
    });
}
