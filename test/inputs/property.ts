import fc from 'fast-check';

const SEEDED = { seed: 20260101, numRuns: 100 };

export const words = fc.stringMatching(/^[a-z&>"é]{1,6}( [a-z&>"é]{1,6}){0,3}$/);

export const check = <T extends [unknown, ...unknown[]]>(
  arbitraries: { [K in keyof T]: fc.Arbitrary<T[K]> },
  holds: (...values: T) => Promise<void>,
  numRuns = SEEDED.numRuns,
) =>
  fc.assert(
    fc.asyncProperty(fc.tuple<T>(...arbitraries), (values) => holds(...values)),
    { ...SEEDED, numRuns },
  );
