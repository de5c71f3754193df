import { CONCURRENCY, enter, type Peer, type Timing } from './contenders.js';
import { median, type Plan, withModel, withRig } from './rig.js';
import { writeWork } from './work.js';

/** The 99th percentile of a log-normal is e^(2.326 sigma) times its median. */
const HEAVY_TAILED = { median: 200, sigma: Math.log(10) / 2.326 };

const RACES: { name: string; latency: unknown; peers: Peer[] }[] = [
  { name: '200 ms model', latency: 200, peers: ['bare loop', 'DBOS', 'graphile-worker'] },
  { name: 'heavy-tailed model', latency: HEAVY_TAILED, peers: ['bare loop'] },
  { name: '0 ms model', latency: 0, peers: ['bare loop', 'DBOS', 'graphile-worker'] },
];

export function throughputBenchmark(plan: Plan): Promise<void> {
  return race(plan, RACES);
}

/** Stint is timed as the whole `stint run` command on a stack that is up. A peer times itself once started. */
export async function race({ input, runs }: Plan, races: typeof RACES): Promise<void> {
  await withRig(async (rig) => {
    const work = rig.path('work.json');
    const needed = await writeWork(input, work);
    for (const { name, latency, peers } of races) {
      const times = new Map<Peer | 'Stint', Timing[]>([...peers, 'Stint' as const].map((who) => [who, []]));
      for (let run = 0; run < runs; run++) {
        for (const [who, timings] of times) {
          await withModel({ latency }, async (model) => {
            const args = ['run', input, '--out', rig.path(`${name}-${run}`), '--concurrency', CONCURRENCY];
            timings.push(
              who === 'Stint'
                ? { seconds: (await rig.stint(args, model)).seconds, loading: 0 }
                : await (await enter(who, rig, work))(model).done,
            );
            // Or else the idle worker would index the job in the next contender's time.
            if (who === 'Stint') await rig.stint(['search', 'parcel']);
            const { byStatus, peakInFlight } = await model.stats();
            if ((byStatus[200] ?? 0) < needed || peakInFlight > Number(CONCURRENCY))
              throw new Error(
                `${who} got ${byStatus[200]} of ${needed} answers, with up to ${peakInFlight} in flight.`,
              );
          });
        }
      }
      console.log(`${name}, ${CONCURRENCY} in flight, medians of ${runs}`);
      report(times);
    }
  });
}

function report(times: Map<Peer | 'Stint', Timing[]>): void {
  const ours = median(times.get('Stint')?.map(({ seconds }) => seconds) ?? []);
  const against = (theirs: number): string => `${theirs.toFixed(1)} s (${(theirs / ours).toFixed(3)} ×)`;
  for (const [who, timings] of times) {
    const each = timings.map(({ seconds }) => seconds);
    const whole = median(timings.map(({ seconds, loading }) => seconds + loading));
    const medians =
      who === 'Stint' ? `${ours.toFixed(1)} s` : `${against(median(each))}, with loading ${against(whole)}`;
    console.log(`  ${who}: ${medians}; runs ${each.map((seconds) => seconds.toFixed(1)).join(', ')}`);
  }
}
