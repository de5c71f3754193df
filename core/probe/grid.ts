import type { Grid, Place, Trial } from '../../schema/probe/plan.js';

export function placesOf({ tasks, lengths, depths }: Grid): Place[] {
  return tasks.flatMap((task) =>
    lengths.flatMap((length) =>
      (task === 'control' || task === 'aggregate' ? [null] : depths).map((depth) => ({
        task,
        length,
        depth,
      })),
    ),
  );
}

/** Ordered by trial number, so that a probe that stops early has covered its grid evenly. */
export function trialsOf(grid: Grid): Trial[] {
  const places = placesOf(grid).sort((a, b) => a.length - b.length);
  return Array.from({ length: grid.trials }, (_, number) =>
    places.map((place) => ({ ...place, number })),
  ).flat();
}

/** Typical of English prose. Used until the model's own ratio has been measured. */
export const PROSE_BYTES_PER_TOKEN = 4;

/** About how many tokens of filler are sent to learn how the model counts. */
export function calibrationTokens({ lengths }: Grid): number {
  return Math.floor(0.7 * Math.min(10_000, ...lengths));
}
