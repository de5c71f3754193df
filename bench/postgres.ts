/** Whether memory stays level as a table goes from Postgres and back. */
import pg from 'pg';
import { peakOf, withPeak } from './peak.js';
import { withRig } from './rig.js';
import { megabytes } from './scale.js';

type Peaks = Record<'run' | 'worker' | 'export', number>;

function roundTrip(rows: number): Promise<Peaks> {
  return withRig(async (rig) => {
    const { databaseUrl, pids } = JSON.parse((await rig.stint(['up', '--json'])).stdout);
    const client = new pg.Client(databaseUrl);
    await client.connect();
    try {
      await client.query(`create table tickets as
        select n as id, 'Parcel ' || n || ' left the depot late, with the label ' || md5(n::text) || '.' as body
        from generate_series(1, ${rows}) n`);
      const out = rig.path('out');
      const query = 'select id, body from tickets';
      const run = await withPeak(rig, [
        'run',
        databaseUrl,
        '--query',
        query,
        '--out',
        out,
        '--model',
        'extractive',
      ]);
      const worker = peakOf(pids.workers[0]);
      const exported = await withPeak(rig, ['export', out, '--to', databaseUrl, '--table', 'summaries']);
      const { rowCount } = await client.query(
        'select from tickets join summaries on summaries.id = tickets.id::text and output = body',
      );
      if (rowCount !== rows) throw new Error(`${rowCount} of ${rows} rows came back with their own answer.`);
      console.log(
        `  ${rows} rows: run ${run.seconds.toFixed(1)} s and ${megabytes(run.bytes)}, worker ${megabytes(worker)}, ` +
          `export ${exported.seconds.toFixed(1)} s and ${megabytes(exported.bytes)}`,
      );
      return { run: run.bytes, worker, export: exported.bytes };
    } finally {
      await client.end();
    }
  });
}

export async function postgresBenchmark(): Promise<void> {
  const small = await roundTrip(100_000);
  const large = await roundTrip(1_000_000);
  for (const name of ['run', 'worker', 'export'] as const)
    console.log(
      `  ten times the rows: ${(large[name] / small[name]).toFixed(2)} × the memory of the ${name}`,
    );
}
