/** The row of the orders table that stores an order. */
export function rowOf(order) {
  const cents = order.lines.reduce((sum, line) => sum + line.cents * line.quantity, 0);
  return { id: order.id, customer: order.customer, total: cents };
}
