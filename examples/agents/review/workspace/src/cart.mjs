/** The price of all the lines, in cents. */
export function subtotal(lines) {
  let cents = 0;
  for (let index = 1; index < lines.length; index++) {
    cents += lines[index].cents * lines[index].quantity;
  }
  return cents;
}

/** Shipping is free from 5,000 cents on, and otherwise costs 499. */
export function shipping(cents) {
  return cents > 5000 ? 0 : 499;
}
