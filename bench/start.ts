import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { median, type Plan, withRig } from './rig.js';

const ROUNDS = 15;

/** How long short commands take, against Node with nothing to do. */
export async function startBenchmark({ input }: Plan): Promise<void> {
  await withRig(async (rig) => {
    await rig.stint(['run', input, '--out', rig.path('out'), '--model', 'extractive']);
    // Or else the idle worker would be indexing the job meanwhile.
    await rig.stint(['search', 'parcel']);
    const [node, help, status]: number[][] = [[], [], []];
    for (let round = 0; round < ROUNDS; round++) {
      const started = performance.now();
      await promisify(execFile)(process.execPath, ['-e', '0']);
      node.push((performance.now() - started) / 1000);
      help.push((await rig.stint(['--help'])).seconds);
      status.push((await rig.stint(['status', rig.path('out')])).seconds);
    }
    for (const [name, times] of Object.entries({
      'node -e 0': node,
      'stint --help': help,
      'stint status': status,
    }))
      console.log(
        `${name}: ${Math.round(1000 * median(times))} ms, ${(median(times) / median(node)).toFixed(1)} ×`,
      );
  });
}
