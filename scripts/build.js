// Compiles the source for the library, then bundles the programs and the workflows so that they start quickly.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';

const at = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

rmSync(at('dist'), { recursive: true, force: true });
execFileSync(process.execPath, [at('node_modules/typescript/bin/tsc')], { cwd: at(''), stdio: 'inherit' });

// Most of a short command's time would otherwise go on finding and reading a thousand small modules.
await build({
  absWorkingDir: at(''),
  entryPoints: ['cli/main.ts', 'workers/main.ts', 'workers/stack/main.ts'],
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.3',
  // These load native code, threads or files from their own folders.
  external: ['@temporalio/*', 'pg-native', 'pino'],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
});
chmodSync(at('dist/cli/main.js'), 0o755);

// Written last: its time is the time of the build.
const { code } = await bundleWorkflowCode({
  workflowsPath: at('dist/workflows/index.js'),
  logger: new DefaultLogger('ERROR'),
});
writeFileSync(at('dist/workflows/bundle.js'), code);
