/** Whether one batch's calls grow with its workers, when each worker is capped. */
import { once } from 'node:events';
import { writeCorpus } from './corpus.js';
import { withModel, withRig } from './rig.js';

const CAP = 16;
const MOST_WORKERS = 8;
/** Forty seconds of work for each. */
const RECORDS_A_WORKER = 40 * CAP;

export async function workersBenchmark(): Promise<void> {
  const one = await recordsASecond(1);
  console.log(`${((await recordsASecond(MOST_WORKERS)) / one).toFixed(2)} × one worker`);
}

/** The stack's own worker has the folder and no key, so only the capped ones call. */
function recordsASecond(count: number): Promise<number> {
  return withRig((rig) =>
    withModel({ latency: 1000 }, async (model) => {
      const { databaseUrl, temporalAddress } = JSON.parse((await rig.stint(['up', '--json'])).stdout);
      const services = {
        STINT_DATABASE_URL: databaseUrl,
        TEMPORAL_ADDRESS: temporalAddress,
        STINT_AUTOSTART: 'off',
      };
      const env = { ...model.env, ...services, STINT_HOME: rig.path('elsewhere') };
      const workers = Array.from({ length: count }, () =>
        rig.start(['worker', '--max-calls', String(CAP)], { env }),
      );
      try {
        await Promise.all(workers.map(({ stdout }) => once(stdout, 'data')));
        const records = count * RECORDS_A_WORKER;
        writeCorpus(rig.path('in.jsonl'), records);
        const args = [
          'run',
          rig.path('in.jsonl'),
          '--out',
          rig.path('out'),
          '--concurrency',
          String(MOST_WORKERS * CAP),
        ];
        const { seconds } = await rig.stint(args, { env });
        const { peakInFlight } = await model.stats();
        if (peakInFlight > count * CAP)
          throw new Error(`${count} workers had ${peakInFlight} calls in flight.`);
        console.log(
          `${count} capped at ${CAP}: ${records} records in ${seconds.toFixed(1)} s, up to ${peakInFlight} in flight`,
        );
        return records / seconds;
      } finally {
        await Promise.all(workers.map((worker) => worker.kill() && once(worker, 'exit')));
      }
    }),
  );
}
