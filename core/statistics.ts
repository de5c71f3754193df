const Z = 1.959964;

/** Wilson's 95% interval for a share. */
export function wilsonInterval(successes: number, trials: number): [low: number, high: number] {
  if (trials === 0) return [0, 1];
  const spread = Z * Math.sqrt((successes * (trials - successes)) / trials + Z ** 2 / 4);
  const bound = (offset: number): number => (successes + Z ** 2 / 2 + offset) / (trials + Z ** 2);
  return [successes === 0 ? 0 : bound(-spread), successes === trials ? 1 : bound(spread)];
}

/** The two-sided p-value of McNemar's exact test, from the pairs that changed each way. */
export function mcNemarExact(better: number, worse: number): number {
  const changed = better + worse;
  // In logarithms, since 2 ** -changed underflows beyond about a thousand pairs.
  let [logTerm, tail] = [-changed * Math.LN2, 0];
  for (let k = 0; k <= Math.min(better, worse); k++) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((changed - k) / (k + 1));
  }
  return Math.min(1, 2 * tail);
}
