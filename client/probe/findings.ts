/** A probe's result in words and rows, for the terminal and the report alike. */

import { isReadingTask, LEAST_BASELINE, pooled, SAFE_SCORE_SHARE, shareOf } from '../../core/probe/result.js';
import { counted, percent, roundedMean, sum } from '../../core/text/counts.js';
import type { ProbeTask } from '../../schema/probe/plan.js';
import type { Cell, ProbeResult, Score } from '../../schema/probe/result.js';

/** How far the measured length may be from the asked one before it is worth saying. */
const LENGTH_TOLERANCE = 0.1;

const TASK_TITLES: Record<ProbeTask, string> = {
  needle: 'one fact',
  distractors: 'one fact among near misses',
  chain: 'three linked facts',
  indirect: 'a fact that shares no word with the question',
  prohibition: 'a buried rule',
  restated: 'the same rule, restated last',
  aggregate: 'eight facts to collect from the whole text',
  control: 'no fact, which the model should say',
};

export type Square = Score & Pick<Cell, 'tooLong' | 'failed' | 'pending'>;

/** Lengths down, depths across. */
export interface HeatMap {
  name: string;
  title: string;
  depths: (number | null)[];
  rows: { length: number; inputTokens: number | null; squares: Square[] }[];
}

const distinct = <Value>(values: Value[]): Value[] => [...new Set(values)];
const tokens = (length: number): string => counted(length, 'token');
function total(cells: Cell[], name: 'cutOff' | 'tooLong' | 'failed' | 'pending'): number {
  return sum(cells, (cell) => cell[name]);
}

function measured(cells: Cell[]): number | null {
  return roundedMean(cells.flatMap((cell) => cell.inputTokens ?? []));
}

function heatMap(name: string, title: string, cells: Cell[]): HeatMap {
  const depths = distinct(cells.map((cell) => cell.depth));
  const rows = distinct(cells.map((cell) => cell.length)).map((length) => {
    const row = cells.filter((cell) => cell.length === length);
    const squares = depths.map((depth) => {
      const here = row.filter((cell) => cell.depth === depth);
      const [tooLong, failed, pending] = [
        total(here, 'tooLong'),
        total(here, 'failed'),
        total(here, 'pending'),
      ];
      return { ...pooled(here), tooLong, failed, pending };
    });
    return { length, inputTokens: measured(row), squares };
  });
  return { name, title, depths, rows };
}

/** One for each task, and last, if there are several reading tasks, the one that decides the safe length. */
export function heatMaps({ cells }: ProbeResult): HeatMap[] {
  const reading = cells.filter(isReadingTask);
  const pool = distinct(reading.map((cell) => cell.task));
  const ofTask = (task: ProbeTask): Cell[] => cells.filter((cell) => cell.task === task);
  return [
    ...distinct(cells.map((cell) => cell.task)).map((task) => heatMap(task, TASK_TITLES[task], ofTask(task))),
    ...(pool.length > 1 ? [heatMap('reading', `${pool.join(', ')} together`, reading)] : []),
  ];
}

export function intervalText({ interval: [low, high] }: Score): string {
  return `${Math.round(100 * low)}–${percent(high)}`;
}

export function colourOf(score: Score): 'green' | 'amber' | 'red' {
  return shareOf(score) >= SAFE_SCORE_SHARE ? 'green' : shareOf(score) >= LEAST_BASELINE ? 'amber' : 'red';
}

/** Why a square has no score, or null if it has one. */
export function absenceOf({ trials, tooLong, failed }: Square): string | null {
  if (trials > 0) return null;
  return tooLong > 0 ? 'too long' : failed > 0 ? 'failed' : 'not yet';
}

function scoreText(score: Score): string {
  return `${score.correct} of ${score.trials} (${percent(shareOf(score))})`;
}

/** The safe length, and what limits it. */
export function verdictOf({
  cells,
  safeLength,
  ceiling,
  baseline,
}: ProbeResult): [headline: string, why: string] {
  const label = total(cells, 'pending') > 0 ? 'Safe length so far' : 'Safe length';
  const headline = (otherwise: string): string =>
    `${label}: ${safeLength === null ? otherwise : tokens(safeLength)}.`;
  const lengthOrNone = headline('none. The model fails even the shortest length');
  const bar = `${percent(SAFE_SCORE_SHARE)} of the shortest length's score, ${scoreText(baseline)}`;
  switch (ceiling.cause) {
    case 'no-reading-task':
      return [headline('not measured'), 'Only needle, distractors, chain and indirect decide it.'];
    case 'unmeasured':
      return [headline('not measured'), `At ${tokens(ceiling.length)} some cells have no answer to grade.`];
    case 'context-window':
      return [lengthOrNone, `${tokens(ceiling.length)} do not fit the model's context window.`];
    case 'longest':
      return [headline(''), `Every depth keeps ${bar}. Nothing longer was tried.`];
    case 'score': {
      const scores = `it scores ${scoreText(ceiling.score)}`;
      const at = `At ${tokens(ceiling.length)}`;
      if (ceiling.depth === null) return [lengthOrNone, `${at} ${scores}, which is under half.`];
      return [lengthOrNone, `${at} and depth ${ceiling.depth}% ${scores}: under ${bar}.`];
    }
  }
}

/** What a reader should know before trusting the verdict. */
export function caveatsOf({ cells, safeLength, ceiling, conclusive }: ProbeResult): string[] {
  const hasVerdict = safeLength !== null || ceiling.cause === 'score';
  const control = pooled(cells.filter(({ task }) => task === 'control'));
  const [failed, cutOff] = [total(cells, 'failed'), total(cells, 'cutOff')];
  const answered = cells.filter(({ trials }) => trials > 0);
  const offLengths = distinct(cells.map((cell) => cell.length)).flatMap((length) => {
    const mean = measured(cells.filter((cell) => cell.length === length));
    if (mean === null || Math.abs(mean / length - 1) <= LENGTH_TOLERANCE) return [];
    const guess = mean < length ? ' It may be cutting long requests short.' : '';
    return `The endpoint counted ${tokens(mean)} in windows meant to have ${tokens(length)}.${guess}`;
  });
  return [
    hasVerdict &&
      !conclusive &&
      ceiling.cause !== 'unmeasured' &&
      'Too few trials to be sure: the 95% intervals allow another verdict. More --trials narrow it.',
    ...offLengths,
    answered.length > 0 &&
      measured(answered) === null &&
      'The endpoint reports no usage, so the lengths are estimates, at four bytes a token.',
    cutOff > 0 &&
      `${counted(cutOff, 'wrong answer')} ran into the output limit. If the model reasons aloud, measure again with --fresh and a higher --max-tokens.`,
    failed > 0 && `${counted(failed, 'call')} failed, which no score counts.`,
    control.correct < control.trials &&
      `With no fact to find, the model did not say so in ${control.trials - control.correct} of ${control.trials} trials.`,
  ].filter((caveat) => caveat !== false);
}
