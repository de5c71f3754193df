import {
  absenceOf,
  caveatsOf,
  colourOf,
  type HeatMap,
  heatMaps,
  intervalText,
  type Square,
  verdictOf,
} from '../../client/probe/findings.js';
import { shareOf } from '../../core/probe/result.js';
import type { ProbeResult } from '../../schema/probe/result.js';
import { colors } from '../output.js';
import { columns, count, indent } from './text.js';

const BAR_WIDTH = 5;
const LEGEND = 'Each square: a bar of the share correct, correct/graded, and the 95% interval.';

/** The bar carries the score without colour. It is full or empty only if the score is. */
function squareText(square: Square): string {
  const absence = absenceOf(square);
  if (absence !== null) return colors.dim(absence);
  const share = shareOf(square);
  const filled = share === 1 ? BAR_WIDTH : Math.ceil((BAR_WIDTH - 1) * share);
  const paint = { green: colors.green, amber: colors.yellow, red: colors.red }[colourOf(square)];
  const bar = '█'.repeat(filled) + '·'.repeat(BAR_WIDTH - filled);
  return `${paint(`${bar} ${square.correct}/${square.trials}`)} ${colors.dim(intervalText(square))}`;
}

/** A map with more depths than the terminal has room for is continued below. */
function mapText({ name, title, depths, rows }: HeatMap): string {
  const across = Math.max(1, Math.floor(((process.stdout.columns || 120) - 19) / 20));
  const tables: string[] = [];
  for (let from = 0; from < depths.length; from += across) {
    const labels = depths
      .slice(from, from + across)
      .map((depth) => (depth === null ? '' : `depth ${depth}%`));
    const lines = rows.map(({ length, inputTokens, squares }) => [
      count(length),
      colors.dim(inputTokens === null ? '-' : count(inputTokens)),
      ...squares.slice(from, from + across).map(squareText),
    ]);
    const header = ['length', 'counted', ...labels].map((label) => label && colors.dim(label));
    tables.push(indent(columns([header, ...lines], [0, 1])));
  }
  return [`${colors.bold(name)}: ${title}`, ...tables].join('\n');
}

export function probeText(result: ProbeResult): string {
  const [headline, why] = verdictOf(result);
  const verdict = [colors.bold(headline), why, ...caveatsOf(result)].join('\n');
  return [colors.dim(LEGEND), ...heatMaps(result).map(mapText), verdict].join('\n\n');
}
