// Compiles the source for the library, then bundles the programs and the workflows so that they start quickly.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { bundleKey } from './bundle-key.js';

const at = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

rmSync(at('dist'), { recursive: true, force: true });
execFileSync(process.execPath, [at('node_modules/typescript/bin/tsc')], { cwd: at(''), stdio: 'inherit' });

// Most of a short command's time would otherwise go on finding and reading a thousand small modules.
// The parsers' bundle holds the 1 MB that they need of @cantoo/pdf-lib, so its 32 MB are only a development dependency.
await build({
  absWorkingDir: at(''),
  entryPoints: [
    'cli/main.ts',
    'workers/main.ts',
    'workers/stack/main.ts',
    'inputs/documents/parsers/main.ts',
  ],
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.12',
  // These load native code, threads or files from their own folders. The clouds' credential libraries are large,
  // and run only in a thread that loads them from there.
  external: ['@temporalio/*', 'pg-native', 'pino', 'piscina', '@aws-sdk/*', 'google-auth-library'],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
});
chmodSync(at('dist/cli/main.js'), 0o755);

/** Temporal's bundler is most of the build, so it runs only when the workflows or the packages have changed. */
async function workflowBundle() {
  const workflowsPath = at('dist/workflows/index.js');
  const cached = at(`node_modules/.cache/stint/${await bundleKey(at(''))}.js`);
  if (!existsSync(cached)) {
    const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
    const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') });
    mkdirSync(dirname(cached), { recursive: true });
    writeFileSync(`${cached}.part`, code);
    renameSync(`${cached}.part`, cached);
  }
  return readFileSync(cached);
}

// Written last: its time is the time of the build.
writeFileSync(at('dist/workflows/bundle.js'), await workflowBundle());
