import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { rowOf } from '../src/orders.js';

const order = { id: 7, customer: 'C-104', lines: [{ cents: 250, quantity: 3 }] };

function columnsAfterMigrations() {
  const files = readdirSync('migrations').sort();
  const sql = files.map((file) => readFileSync(`migrations/${file}`, 'utf8')).join('\n');
  const columns = [...sql.matchAll(/^ {2}(\w+) /gm)].map((match) => match[1]);
  for (const [, from, to] of sql.matchAll(/RENAME COLUMN (\w+) TO (\w+)/g))
    columns[columns.indexOf(from)] = to;
  return columns;
}

test('a row holds the id, the customer and the total', () => {
  assert.deepEqual(Object.values(rowOf(order)), [7, 'C-104', 750]);
});

test("a row has the table's columns", () => {
  assert.deepEqual(Object.keys(rowOf(order)), columnsAfterMigrations());
});
