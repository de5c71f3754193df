import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fuzz } from './fuzz.js';
import { TARGETS } from './targets.js';

test.for(Object.entries(TARGETS))(
  'the seeds of the %s parser are valid, so that changes reach past its first check',
  async ([, target]) => {
    const scratch = mkdtempSync(join(tmpdir(), 'stint-fuzz-'));
    onTestFinished(() => rmSync(scratch, { recursive: true }));
    for (const seed of target.seeds)
      await expect((async () => target.parse(seed, scratch))()).resolves.not.toThrow();
  },
);

test('changed texts get a result or a clear error, within a capped heap', async () => {
  // The limit only ends a hang. `npm run fuzz` has one that finds slow cases.
  expect(await fuzz({ seed: 1, cases: 40, seconds: 100 })).toEqual([]);
});
