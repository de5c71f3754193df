// Records what this version stores and offers, in releases/<version>/. See test/upgrade/README.md.
import '../../support/environment.js';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { installed, version } from '../../../core/environment/installation.js';
import { startSimulator } from '../../simulator/index.js';
import { machineAt } from '../machine.js';
import { RELEASES, ROOT } from '../releases.js';
import { record } from './record.js';
import { openRecorder } from './recorder.js';

/** A scenario that waits for something that never comes would otherwise hang. */
const PATIENCE = 400_000;

const { values } = parseArgs({ options: { overwrite: { type: 'boolean' } } });
const folder = join(RELEASES, version());
if (existsSync(folder) && !values.overwrite) {
  console.error(`${version()} is recorded already. Raise the version in package.json.`);
  console.error('If it has not been released, record it again with `npm run record -- --overwrite`.');
  process.exit(2);
}

/** Throws on a trace of this machine, in plain text or in a `bytea`. */
function neutral(name: string, text: string, root: string): string {
  const clean = text.replaceAll(root, ROOT);
  const paths = [basename(root), join(installed(''), '/'), join(homedir(), '/')].filter(
    (path) => path !== '/',
  );
  const trace = [...paths, `@${hostname()}`].find(
    (each) => clean.includes(each) || clean.includes(Buffer.from(each).toString('hex')),
  );
  if (trace !== undefined) throw new Error(`${name} would hold "${trace}", which is of this machine.`);
  return clean;
}

const root = realpathSync(mkdtempSync(join(tmpdir(), 'stint-recording-')));
const model = await startSimulator();
// An agent's job stores the PATH of its command.
const machine = machineAt(root, model, { PATH: '/usr/bin:/bin' });
try {
  const overdue = new Promise<never>((_, reject) => {
    setTimeout(() => reject(new Error('The recording did not end.')), PATIENCE);
  });
  const recorded = await Promise.race([openRecorder(machine, model).then(record), overdue]);
  const files = [...recorded].map(([name, text]) => [join(folder, name), neutral(name, text, root)]);
  rmSync(folder, { recursive: true, force: true });
  for (const [path, text] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  console.log(`Recorded ${version()}: ${files.length} files in ${folder}`);
} catch (error) {
  console.error(error, (await machine.run('list')).stdout);
  process.exitCode = 1;
}
await model.close();
await machine.run('down');
rmSync(root, { recursive: true, force: true });
process.exit();
