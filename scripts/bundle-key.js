import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

/** Changes with the compiled workflows, and with any installed package: one that they import, or one that bundles them. */
export async function bundleKey(root) {
  const ours = await build({
    absWorkingDir: root,
    entryPoints: ['dist/workflows/index.js'],
    bundle: true,
    packages: 'external',
    write: false,
  });
  const packages = readFileSync(join(root, 'node_modules/.package-lock.json'));
  return createHash('sha256').update(ours.outputFiles[0].contents).update(packages).digest('hex');
}
