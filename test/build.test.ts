import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bundleKey } from '../scripts/bundle-key.js';
import { folder } from './inputs/support.js';

test('the workflows are bundled again when they or any package change, and only then', async () => {
  const lockFile = (version: string) => JSON.stringify({ packages: { 'node_modules/ms': { version } } });
  const root = folder({
    'node_modules/.package-lock.json': lockFile('2.0.0'),
    'dist/workflows/index.js': "export { wait } from '../wait.js';",
    'dist/wait.js': "import ms from 'ms'; export const wait = ms('1s');",
  });
  async function isChangedBy(name: string, content: string) {
    const before = await bundleKey(root);
    writeFileSync(join(root, name), content);
    return (await bundleKey(root)) !== before;
  }
  expect(await isChangedBy('dist/other.js', 'export const other = 1;')).toBe(false);
  expect(await isChangedBy('dist/wait.js', "import ms from 'ms'; export const wait = ms('2s');")).toBe(true);
  expect(await isChangedBy('node_modules/.package-lock.json', lockFile('2.1.0'))).toBe(true);
});
