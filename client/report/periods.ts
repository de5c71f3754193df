/** Divides a batch's running time into the columns of its charts. */

const MOST_COLUMNS = 120;
const WIDTHS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400];
/** A longer run of empty columns is drawn as one, so that a night's pause does not fill the chart. */
const MOST_IDLE = 8;

export interface Period {
  /** In seconds since 1970. */
  start: number;
  seconds: number;
  /** A long time without calls, drawn as one column. */
  idle: boolean;
}

/** `active` holds the seconds in which something happened, in order. `width` is that of every period not idle. */
export function periodsOf(active: number[]): { width: number; periods: Period[] } {
  for (let at = 0; ; at++) {
    const width = WIDTHS[at] ?? 86_400 * 2 ** (at - WIDTHS.length + 1);
    const periods: Period[] = [];
    let next: number | undefined;
    for (const start of new Set(active.map((second) => second - (second % width)))) {
      next ??= start;
      if (start - next > MOST_IDLE * width) periods.push({ start: next, seconds: start - next, idle: true });
      else for (; next < start; next += width) periods.push({ start: next, seconds: width, idle: false });
      periods.push({ start, seconds: width, idle: false });
      next = start + width;
    }
    if (periods.length <= MOST_COLUMNS) return { width, periods };
  }
}

/** A time outside every period maps to the nearest one. */
export function columnAt(periods: Period[], second: number): number {
  return Math.max(
    0,
    periods.findLastIndex(({ start }) => start <= second),
  );
}
