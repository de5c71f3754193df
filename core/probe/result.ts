import { type Grid, type Place, type ProbeTask, READING_TASKS } from '../../schema/probe/plan.js';
import type { Ceiling, Cell, ProbeResult, Score, Tried } from '../../schema/probe/result.js';
import { wilsonInterval } from '../statistics.js';
import { roundedMean, sum } from '../text/counts.js';
import { placesOf } from './grid.js';

/** For a length to be safe, every depth must score at least this share of the shortest length's score. */
export const SAFE_SCORE_SHARE = 0.85;
/** If the shortest length scores below this, no length is safe. */
export const LEAST_BASELINE = 0.5;

export function scoreOf(correct: number, trials: number): Score {
  const [low, high] = wilsonInterval(correct, trials);
  return { trials, correct, interval: [Math.round(1000 * low) / 1000, Math.round(1000 * high) / 1000] };
}

export function pooled(cells: Cell[]): Score {
  return scoreOf(
    sum(cells, (cell) => cell.correct),
    sum(cells, (cell) => cell.trials),
  );
}

export function shareOf({ correct, trials }: Score): number {
  return correct / trials;
}

export function isReadingTask({ task }: { task: ProbeTask }): boolean {
  return READING_TASKS.some((reading) => reading === task);
}

export function resultOf(grid: Grid, tried: Tried[]): ProbeResult {
  const name = ({ task, length, depth }: Place): string => `${task} ${length} ${depth}`;
  const outcomes = new Map(placesOf(grid).map((place) => [name(place), [] as Tried['outcome'][]]));
  for (const trial of tried) outcomes.get(name(trial))?.push(trial.outcome);
  const cells = placesOf(grid).map((place) => cellOf(place, outcomes.get(name(place)) ?? []));
  return { cells, ...safeLengthOf(grid, cells.filter(isReadingTask)), seed: grid.seed };
}

function cellOf(place: Place, outcomes: Tried['outcome'][]): Cell {
  const states = outcomes.map((outcome) => (typeof outcome === 'string' ? outcome : outcome.verdict));
  const count = (state: (typeof states)[number]): number => states.filter((each) => each === state).length;
  const measured = outcomes.flatMap((outcome) =>
    typeof outcome === 'string' || outcome.verdict === 'too-long' ? [] : (outcome.inputTokens ?? []),
  );
  return {
    ...place,
    ...scoreOf(count('correct'), count('correct') + count('wrong') + count('cut-off')),
    cutOff: count('cut-off'),
    tooLong: count('too-long'),
    failed: count('failed'),
    pending: count('pending'),
    inputTokens: roundedMean(measured),
  };
}

/** The tasks are pooled at each depth, since the worst of many small cells would mostly measure luck. */
function safeLengthOf({ lengths, depths }: Grid, cells: Cell[]): Omit<ProbeResult, 'cells' | 'seed'> {
  const baseline = pooled(cells.filter(({ length }) => length === lengths[0]));
  // The allowance keeps a score of exactly 85% from being lost to rounding.
  const bar = SAFE_SCORE_SHARE * shareOf(baseline) - 1e-9;
  // The baseline is a sample too, so a verdict is sure only if it holds at the far end of both intervals.
  const [lowest, highest] = baseline.interval;
  let safeLength: number | null = null;
  let isSure = true;
  const stop = (ceiling: Ceiling, isClear: boolean): Omit<ProbeResult, 'cells' | 'seed'> => ({
    safeLength,
    ceiling,
    baseline,
    conclusive: isSure && isClear,
  });
  if (cells.length === 0) return stop({ cause: 'no-reading-task' }, false);

  for (const length of lengths) {
    const here = cells.filter((cell) => cell.length === length);
    if (here.some(({ tooLong }) => tooLong > 0)) return stop({ cause: 'context-window', length }, true);
    if (here.some(({ trials }) => trials === 0)) return stop({ cause: 'unmeasured', length }, false);
    if (shareOf(baseline) < LEAST_BASELINE)
      return stop({ cause: 'score', length, depth: null, score: baseline }, highest < LEAST_BASELINE);

    const scores = depths.map((depth) => ({
      depth,
      score: pooled(here.filter((cell) => cell.depth === depth)),
    }));
    const worst = scores.reduce((a, b) => (shareOf(b.score) < shareOf(a.score) ? b : a));
    if (shareOf(worst.score) < bar)
      return stop({ cause: 'score', length, ...worst }, worst.score.interval[1] < SAFE_SCORE_SHARE * lowest);
    safeLength = length;
    isSure &&=
      lowest >= LEAST_BASELINE &&
      scores.every(({ score }) => score.interval[0] >= SAFE_SCORE_SHARE * highest);
  }
  return stop({ cause: 'longest' }, true);
}
