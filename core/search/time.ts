const YEAR_FIRST =
  /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:Z|UTC|([+-])(\d\d):?(\d\d)?)?)?$/i;

/**
 * Epoch milliseconds, from a time that can be read in only one way: year first, or epoch seconds or
 * milliseconds. One with no zone is taken as UTC.
 */
export function parseTime(typed: string): number | null {
  const text = typed.trim();
  if (/^\d{10}(\.\d+)?$/.test(text)) return Math.round(Number(text) * 1000);
  if (/^\d{13}$/.test(text)) return Number(text);
  const match = YEAR_FIRST.exec(text);
  if (match === null) return null;
  const two = (group: number): string => (match[group] ?? '').padStart(2, '0');
  const day = `${match[1]}-${two(2)}-${two(3)}`;
  const fraction = (match[7] ?? '').padEnd(3, '0').slice(0, 3);
  const zone = match[8] === undefined ? 'Z' : `${match[8]}${two(9)}:${two(10)}`;
  const time = Date.parse(`${day}T${two(4)}:${two(5)}:${two(6)}.${fraction}${zone}`);
  // Date.parse takes 30 February for a day in March.
  return Number.isNaN(time) || !new Date(day).toISOString().startsWith(day) ? null : time;
}
