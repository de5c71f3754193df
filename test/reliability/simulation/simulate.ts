import { messageOf } from '../../../core/errors.js';
import type { Rig } from '../rig/rig.js';
import { Simulation } from './simulation.js';

export async function simulate(rig: Rig, seeds: number[], mostFailures?: number) {
  const runs: { seed: number; trace: string[]; events: string[] }[] = [];
  const failures = await rig.runAll(
    seeds,
    (place, seed) => {
      const simulation = new Simulation(place, seed);
      runs.push({ seed, trace: simulation.trace, events: simulation.events });
      return simulation.run();
    },
    mostFailures,
  );
  return { runs, failures: failures.map(({ trial, error }) => `seed ${trial}\n  ${messageOf(error)}`) };
}
