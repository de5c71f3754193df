// Compiles the source, then bundles the workflows so that a worker need not do so at every start.
import { execFileSync } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const at = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

execFileSync(process.execPath, [at('node_modules/typescript/bin/tsc')], { cwd: at(''), stdio: 'inherit' });
const { code } = await bundleWorkflowCode({
  workflowsPath: at('dist/workflows/index.js'),
  logger: new DefaultLogger('ERROR'),
});
writeFileSync(at('dist/workflows/bundle.js'), code);
chmodSync(at('dist/cli/main.js'), 0o755);
