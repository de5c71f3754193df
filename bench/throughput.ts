import { median, script, withModel, withRig } from './rig.js';

const CONCURRENCY = '64';

/** Stint, timed as the whole `stint run` command on a stack that is up, against a loop that saves nothing. */
export async function throughputBenchmark({ input, runs }: { input: string; runs: number }): Promise<void> {
  await withRig(async (rig) => {
    for (const latency of [200, 0]) {
      const bare: number[] = [];
      const stint: number[] = [];
      for (let run = 0; run < runs; run++) {
        bare.push(
          await withModel({ latency }, async (model) =>
            Number(await script('bench/bare-loop.ts', [input, CONCURRENCY], model)),
          ),
        );
        const args = ['run', input, '--out', rig.path(`out-${latency}-${run}`), '--concurrency', CONCURRENCY];
        stint.push(await withModel({ latency }, async (model) => (await rig.stint(args, model)).seconds));
      }
      const times = `bare loop ${median(bare).toFixed(1)} s, Stint ${median(stint).toFixed(1)} s`;
      console.log(
        `${latency} ms model, ${CONCURRENCY} in flight: ${times}: ${(median(bare) / median(stint)).toFixed(3)} × the bare loop`,
      );
    }
  });
}
