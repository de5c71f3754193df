import { type SQL, sql } from 'drizzle-orm';
import { packText } from '../postgres/columns.js';
import { opaqueColumn } from '../postgres/query.js';

export interface StoredBlock {
  hash: Buffer;
  text: string;
}

/** In hash order, so that two writers of the same blocks cannot deadlock. */
export function insertBlocks(jobId: string, blocks: StoredBlock[], when: SQL = sql`true`): SQL {
  return sql`
    insert into stint.blocks (job_id, hash, text)
    select ${jobId}, hash, text
    from unnest(
      ${opaqueColumn(blocks, 'bytea', (block) => block.hash)},
      ${opaqueColumn(blocks, 'text', (block) => packText(block.text))}
    ) as block(hash, text)
    where ${when}
    order by hash
    on conflict do nothing`;
}
