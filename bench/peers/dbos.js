// A step for each record, in one workflow for each call in flight. That spares DBOS its queue's polling.
import { DBOS } from '@dbos-inc/dbos-sdk';
import { concurrency, databaseUrl, summarise, timed } from './harness.js';

const step = DBOS.registerStep(summarise, { name: 'summarise' });
const lane = DBOS.registerWorkflow(
  async (texts) => {
    const answers = [];
    for (const text of texts) answers.push(await step(text));
    return answers;
  },
  { name: 'lane' },
);

DBOS.setConfig({ name: 'bench', systemDatabaseUrl: databaseUrl, enableOTLP: false, logLevel: 'error' });
await DBOS.launch();
await timed(async (texts) => {
  const activeJobs = Array.from({ length: concurrency }, (_, n) =>
    texts.filter((_, at) => at % concurrency === n),
  );
  const answers = await Promise.all(activeJobs.map((share) => lane(share)));
  return texts.map((_, at) => answers[at % concurrency][Math.floor(at / concurrency)]);
});
await DBOS.shutdown();
