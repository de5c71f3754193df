/** What a revision of one record adds to the ledger. */
import { readFileSync, writeFileSync } from 'node:fs';
import pg from 'pg';
import { writeCorpus } from './corpus.js';
import { type Plan, withModel, withRig } from './rig.js';

const RECORDS = 20_000;
const REVISIONS = 10;

const FILES = `select sum(pg_total_relation_size(relid))::float8 as bytes from pg_stat_user_tables
  where schemaname = 'stint' and relname not like 'search%'`;

export async function revisionsBenchmark({ baseline }: Plan): Promise<void> {
  await measure('This build');
  if (baseline !== undefined) await measure('The baseline', baseline);
}

/** Each new record goes first, which moves every other. Vacuums stand in for the autovacuum between two nights' runs. */
function measure(name: string, clone?: string): Promise<void> {
  return withRig(
    (rig) =>
      withModel({}, async (model) => {
        const input = rig.path('in.jsonl');
        writeCorpus(input, RECORDS);
        const args = ['run', input, '--out', rig.path('out'), '--concurrency', '64'];
        await rig.stint(args, model);
        const client = new pg.Client(JSON.parse((await rig.stint(['up', '--json'])).stdout).databaseUrl);
        await client.connect();
        async function kilobytesAfter(vacuum: string): Promise<number> {
          await client.query(vacuum);
          return Math.round((await client.query(FILES)).rows[0].bytes / 1000);
        }
        try {
          const start = await kilobytesAfter('vacuum full');
          const growth: number[] = [];
          for (let size = start; growth.length < REVISIONS; size += growth.at(-1) ?? 0) {
            writeFileSync(
              input,
              `{"id":"new-${growth.length}","text":"Parcel ${growth.length} is late."}\n${readFileSync(input, 'utf8')}`,
            );
            await rig.stint(args, model);
            growth.push((await kilobytesAfter('vacuum')) - size);
          }
          const each = Math.round(((await kilobytesAfter('vacuum full')) - start) / REVISIONS);
          console.log(
            `${name}: a ledger of ${start} kB holds ${each} kB more for each revision; its files grew by ${growth.join(', ')} kB`,
          );
        } finally {
          await client.end();
        }
      }),
    clone,
  );
}
