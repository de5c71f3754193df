/** The prices from lowest to highest, as a new list. */
export function ascending(prices) {
  return [...prices].sort();
}

/** A price in cents, less a percentage, to the nearest cent. */
export function discounted(cents, percent) {
  return Math.round((cents * (100 - percent)) / 100);
}
