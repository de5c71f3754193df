import { scoreOf } from '../../core/probe/result.js';

/** With Wilson's 95% interval. */
export function share(count: number, of: number): string {
  const [low, high] = scoreOf(count, of).interval.map((bound) => Math.round(100 * bound));
  return `${count}/${of} (${low}–${high}%)`;
}

/** The exact two-sided chance of a split at least this uneven, if either side were as likely. */
export function signTest(gained: number, lost: number): number {
  const pairs = gained + lost;
  let [term, tail] = [0.5 ** pairs, 0];
  for (let count = 0; count <= Math.min(gained, lost); count++) {
    tail += term;
    term *= (pairs - count) / (count + 1);
  }
  return Math.min(1, 2 * tail);
}

/** With the half-width of its 95% interval, by the normal approximation. */
export function mean(values: number[]): string {
  const centre = values.reduce((sum, value) => sum + value, 0) / values.length;
  const variance = values.reduce((sum, value) => sum + (value - centre) ** 2, 0) / (values.length - 1);
  return `${centre.toFixed(1)} ± ${(1.96 * Math.sqrt(variance / values.length)).toFixed(1)}`;
}
