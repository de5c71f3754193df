import { count, counted, percent } from '../../core/text/counts.js';
import { dollarText } from '../../core/text/money.js';
import type { Usage } from '../../schema/calls/prices.js';
import type { JobStatus } from '../../schema/jobs/status.js';
import type { Chart } from './chart.js';
import { type Figure, whole } from './parts.js';

export function inputOf({ input, cacheWrite, cacheRead }: Usage): number {
  return input + cacheWrite + cacheRead;
}

export function spendFigures({ spend, budget }: JobStatus): Figure[] {
  const { dollars, assumed, tokens, cacheHits, calls } = spend;
  const notes = [
    budget !== null && `budget ${dollarText(budget)}`,
    assumed > 0 && `${dollarText(assumed)} assumed`,
  ];
  return [
    {
      label: 'Spend',
      value: dollars === null ? '–' : dollarText(dollars),
      note: dollars === null ? 'the price is unknown' : notes.filter(Boolean).join(', ') || 'no budget',
    },
    {
      label: 'Input read from cache',
      value: percent(tokens.cacheRead, inputOf(tokens)),
      note: `hits in ${count(cacheHits)} of ${counted(calls, 'call')}`,
    },
  ];
}

export function cacheChart(title: string, usages: Usage[]): Chart {
  return {
    title,
    height: 110,
    format: whole,
    stack: [
      { name: 'Read from cache', colour: 'green', values: usages.map(({ cacheRead }) => cacheRead) },
      { name: 'Written to cache', colour: 'amber', values: usages.map(({ cacheWrite }) => cacheWrite) },
      { name: 'Not cached', colour: 'grey', values: usages.map(({ input }) => input) },
    ],
  };
}

/** None if nothing is known to have been spent. */
export function spendCharts(dollars: number[], budget: number | null): Chart[] {
  let sum = 0;
  const values = dollars.map((each) => {
    sum += each;
    return sum;
  });
  if (sum === 0) return [];
  const limit = budget === null ? undefined : { name: 'Budget', value: budget };
  return [
    {
      title: 'Spend',
      height: 80,
      format: dollarText,
      stack: [{ name: 'Spent so far', colour: 'blue', values }],
      limit,
    },
  ];
}
