import { messageOf } from '../../../core/errors.js';
import { Random } from '../random.js';
import type { Rig } from '../rig/rig.js';
import { faultsOf } from './faults.js';
import { SCENARIOS } from './scenarios.js';
import { type Aim, Trial } from './trial.js';

export interface Sweep {
  scenario: string;
  /** Chooses which aims to try, of every fault at every operation of an undisturbed run. */
  choose?(aims: Aim[]): Aim[];
  mostFailures?: number;
}

export const describe = ({ fault, at, twice }: Aim): string => `${fault} at ${at}${twice ? ', twice' : ''}`;

/** True of about one aim in `every`, the same in each run with that seed. */
export const isSampled = (aim: Aim, every: number, seed: number): boolean =>
  new Random(`${seed} ${describe(aim)}`).below(every) < 1;

/** An aim is missed when its run lacks the operation, as it may one that is made on a timer. */
export async function sweep(rig: Rig, { scenario, choose = (aims) => aims, mostFailures }: Sweep) {
  if (!(scenario in SCENARIOS))
    throw new Error(`Choose a scenario from: ${Object.keys(SCENARIOS).join(', ')}.`);
  const { aims: wanted, run } = SCENARIOS[scenario];
  const trials = new Map<Aim | null, Trial>();
  const tryAll = (aims: (Aim | null)[]) =>
    rig.runAll(
      aims,
      async (place, aim) => {
        const trial = new Trial(place, aim);
        trials.set(aim, trial);
        await run(trial).finally(() => trial.close());
      },
      mostFailures,
    );

  // The first run loads code, which is slow enough to bring on operations that are made on a timer.
  const broken = await tryAll([null]);
  const first = trials.get(null)?.operations;
  if (broken.length === 0) broken.push(...(await tryAll([null])));
  const operations = [...(trials.get(null)?.operations ?? [])].filter(
    ([at]) => first?.has(at) && wanted.test(at),
  );
  const aims = operations.flatMap(([at, traits]) =>
    faultsOf(traits).flatMap((fault) =>
      (traits.changes ? [false, true] : [false]).map((twice) => ({ at, fault, twice })),
    ),
  );
  const failures = broken.length > 0 ? broken : await tryAll(choose(aims));
  const fired = [...trials.values()].map((trial) => trial.fired.map(({ fault }) => fault));
  return {
    operations: operations.length,
    trials: trials.size - 1,
    missed: fired.filter((faults) => faults.length === 0).length - 1,
    faults: fired.flat(),
    failures: failures.map(({ trial: aim, error }) => {
      const second = trials.get(aim)?.fired[1];
      const story =
        aim === null ? 'no fault' : describe(aim) + (second ? ` (${second.fault} at ${second.at})` : '');
      return `${scenario}, ${story}\n  ${messageOf(error)}`;
    }),
  };
}
