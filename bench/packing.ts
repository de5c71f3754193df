import { withModel, withRig } from './rig.js';

const START_TIER = { latency: 200, limits: { tier: 'start', startEmpty: true } };

/** One request a record against twenty records a request, under the Start tier's limits. */
export async function packingBenchmark({ input }: { input: string }): Promise<void> {
  await withRig(async (rig) => {
    const seconds: number[] = [];
    for (const pack of ['1', '20']) {
      await withModel(START_TIER, async (model) => {
        const run = await rig.stint(
          ['run', input, '--out', rig.path(`out-${pack}`), '--pack', pack, '--json'],
          model,
        );
        const { calls, byStatus } = await model.stats();
        const cost = `$${JSON.parse(run.stdout).spend.dollars.toFixed(2)}`;
        console.log(
          `--pack ${pack}: ${run.seconds.toFixed(1)} s, ${calls} calls, ${byStatus[429] ?? 0} refused, ${cost}`,
        );
        seconds.push(run.seconds);
      });
    }
    const [alone = 0, packed = 1] = seconds;
    console.log(`--pack 20 finishes ${(alone / packed).toFixed(2)} × sooner`);
  });
}
