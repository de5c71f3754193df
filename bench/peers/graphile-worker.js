// A job for each record, which saves its answer in a table. Jobs are added, fetched and completed in batches.
import { Logger, makeWorkerUtils, run } from 'graphile-worker';
import { concurrency, databaseUrl, summarise, timed } from './harness.js';

const logger = new Logger(() => () => {});
const utils = await makeWorkerUtils({ connectionString: databaseUrl, logger });
await utils.migrate();
const sql = (text) => utils.withPgClient((client) => client.query(text));
await sql('create table answers (index integer primary key, answer text not null)');

let onAnswer;
const runner = await run({
  logger,
  preset: {
    worker: {
      connectionString: databaseUrl,
      concurrentJobs: concurrency,
      localQueue: { size: 500 },
      completeJobBatchDelay: 0,
      failJobBatchDelay: 0,
    },
  },
  taskList: {
    async summarise({ index, text }, { query }) {
      await query('insert into answers values ($1, $2) on conflict do nothing', [
        index,
        await summarise(text),
      ]);
      onAnswer();
    },
  },
});

await timed(async (texts) => {
  let left = texts.length;
  const answered = new Promise((resolve) => {
    onAnswer = () => --left === 0 && resolve();
  });
  const jobs = texts.map((text, index) => ({ identifier: 'summarise', payload: { index, text } }));
  for (let from = 0; from < jobs.length; from += 2000) await utils.addJobs(jobs.slice(from, from + 2000));
  await answered;
  return (await sql('select answer from answers order by index')).rows.map((row) => row.answer);
});
await runner.stop();
await utils.release();
