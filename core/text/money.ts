import type { Reason } from '../../schema/jobs/status.js';

/** Cents from a dollar up, and three significant digits below, since a call can cost a thousandth of a cent. */
export function dollarText(dollars: number): string {
  const digits = dollars > 0 && dollars < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 };
  const [whole, fraction = ''] = dollars.toLocaleString('en-US', digits).split('.');
  return `$${whole}.${fraction.padEnd(2, '0')}`;
}

export function unknownPrice(model: string): Reason {
  return {
    code: 'unknown-price',
    message: `The price of ${model} is unknown, so the budget cannot be enforced.`,
    remedy: `Give it in dollars per million tokens, as --prices ${model}=INPUT,OUTPUT, or do without the budget (\`stint set <job> --budget none\`).`,
  };
}

export function budgetReached(budget: number, spent: number, nextCall: number): Reason {
  return {
    code: 'budget',
    message: `The job has spent ${dollarText(spent)} of its ${dollarText(budget)} budget, and its next call could cost ${dollarText(nextCall)}.`,
    remedy: 'Raise the budget with `stint resume --budget <dollars> <job>`.',
  };
}
