/** Stint's peers: how each is installed, outside the product's dependencies, and run. */
import { type ChildProcess, execFile, execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import envPaths from 'env-paths';
import pg from 'pg';
import { installed } from '../core/environment/installation.js';
import type { Model, Rig } from './rig.js';

export const CONCURRENCY = '64';

const PEERS = installed('bench/peers');
const PYTHON = {
  Curator: { release: 'bespokelabs-curator==0.1.31', script: 'with_curator.py' },
  DocETL: { release: 'docetl==0.3.0', script: 'with_docetl.py' },
  'DocETL themes': { release: 'docetl==0.3.0', script: 'themes_with_docetl.py' },
};
const NODE = { 'bare loop': 'bare-loop.js', DBOS: 'dbos.js', 'graphile-worker': 'graphile-worker.js' };

export type Peer = keyof typeof PYTHON | keyof typeof NODE;

/** No telemetry, downloads or progress bars. Whatever still tries to leave the machine meets a proxy that is not there. */
const OFFLINE = {
  TELEMETRY_ENABLED: 'false',
  CURATOR_DISABLE_RICH_DISPLAY: '1',
  TQDM_DISABLE: '1',
  LITELLM_LOCAL_MODEL_COST_MAP: 'True',
  LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: 'True',
  HF_HUB_OFFLINE: '1',
  PYTHONDONTWRITEBYTECODE: '1',
  ...Object.fromEntries(
    ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'].map((name) => [name, 'http://127.0.0.1:9']),
  ),
  no_proxy: '127.0.0.1',
  NO_PROXY: '127.0.0.1',
};

const isNodePeer = (peer: Peer): peer is keyof typeof NODE => peer in NODE;

function commandOf(peer: Peer): string[] {
  const install = (command: string, ...args: string[]): void =>
    void execFileSync(command, args, { cwd: PEERS, stdio: ['ignore', 2, 2] });
  if (isNodePeer(peer)) {
    if (peer !== 'bare loop' && !existsSync(join(PEERS, 'node_modules')))
      install('npm', 'install', '--no-package-lock', '--no-audit');
    return [process.execPath, join(PEERS, NODE[peer])];
  }
  const { release, script } = PYTHON[peer];
  const folder = join(envPaths('stint', { suffix: '' }).cache, 'peers', release);
  const python = join(folder, 'bin/python');
  if (!existsSync(join(folder, 'installed'))) {
    install('python3', '-m', 'venv', folder);
    install(python, '-m', 'pip', 'install', '--quiet', release);
    writeFileSync(join(folder, 'installed'), '');
  }
  return [python, join(PEERS, script)];
}

export interface Timing {
  seconds: number;
  /** Before those: starting its process and loading its code and the texts, but not setting up its database. */
  loading: number;
}

export interface Attempt {
  child: ChildProcess;
  done: Promise<Timing & { answers: number }>;
}

/** Gives a peer a home and a database of its own. Each call of the result starts it there, as a user would again. */
export async function enter(peer: Peer, rig: Rig, work: string): Promise<(model: Model) => Attempt> {
  const [command = '', ...args] = commandOf(peer);
  const name = `peer_${randomBytes(4).toString('hex')}`;
  const home = rig.path(name);
  mkdirSync(home);
  const url = new URL(JSON.parse((await rig.stint(['up', '--json'])).stdout).databaseUrl);
  const client = new pg.Client(url.href);
  await client.connect();
  await client.query(`create database ${name}`).finally(() => client.end());
  url.pathname = name;

  const out = join(home, 'answers.jsonl');
  return (model) => {
    const env = { ...process.env, ...OFFLINE, ...model.env, HOME: home };
    const startedAt = Date.now();
    const running = promisify(execFile)(command, [...args, work, out, CONCURRENCY, url.href], {
      cwd: home,
      env,
      maxBuffer: 1 << 30,
    });
    const done = running.then(({ stdout }) => {
      const [seconds, loadedAt] = stdout.trim().split(/\s/).slice(-2);
      const lines = readFileSync(out, 'utf8').split('\n');
      return {
        seconds: Number(seconds),
        loading: (Number(loadedAt) - startedAt) / 1000,
        answers: lines.filter((line) => line.length > '"null"'.length).length,
      };
    });
    return { child: running.child, done };
  };
}
