import { expect, test } from 'vitest';
import type { Fault } from './chaos/faults.js';
import { chaos } from './chaos/run.js';

test("through kills, storms and the loss of Temporal's database, the bytes are those of a clean run", async () => {
  const faults: Fault[] = [
    'kill the worker',
    'drop connections to the provider',
    'kill Postgres',
    "delete Temporal's database",
    'kill everything',
  ];
  const { fired } = await chaos({ seed: 1, records: 200, faults, tamperings: 2, company: false });
  expect(fired).toEqual(faults);
});
