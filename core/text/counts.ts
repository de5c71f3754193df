/** Numbers and times as people read them, the same in every locale, since workflows replay some of this. */

export function count(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function sum<Item>(items: Item[], pick: (item: Item) => number): number {
  return items.reduce((total, item) => total + pick(item), 0);
}

export function roundedMean(values: number[]): number | null {
  return values.length === 0 ? null : Math.round(sum(values, Number) / values.length);
}

export function percent(part: number, whole = 1): string {
  return whole === 0 ? '–' : `${Math.round((100 * part) / whole)}%`;
}

/** To the second, in UTC. */
export function moment(time: string | number): string {
  return new Date(time).toISOString().slice(0, 19).replace('T', ' ');
}
