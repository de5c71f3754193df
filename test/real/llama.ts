/** llama.cpp's server with a small real model. Both are fetched on first use, into Stint's cache. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import which from 'which';
import { cacheOf } from '../../core/environment/downloads.js';

const MODELS = {
  'smollm2-360m': ['HuggingFaceTB/SmolLM2-360M-Instruct', 'a10cc1512eabd3dde888204e902eca88bddb4951'],
  'smollm2-1.7b': ['HuggingFaceTB/SmolLM2-1.7B-Instruct', '31b70e2e869a7173562077fd711b654946d38674'],
};

/** `LLAMA_MODEL=smollm2-1.7b` chooses the larger. */
export const MODEL = process.env.LLAMA_MODEL === 'smollm2-1.7b' ? 'smollm2-1.7b' : 'smollm2-360m';
export const CONTEXT_TOKENS = 8192;
export const SLOTS = 4;

/** At four bits the model is faster, and can no longer call a tool. */
type Quantisation = 'Q8_0' | 'Q4_0';

const BUILD = '9222';

const CONVERTER_NEEDS = ['gguf==0.19.0', 'huggingface_hub', 'ml_dtypes', 'safetensors'];

const cache = join(cacheOf(process.env), 'real');
const beside = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

function run(program: string, ...args: string[]): void {
  const env = { ...process.env, HF_HOME: join(cache, 'converting') };
  execFileSync(program, args, { env, stdio: ['ignore', 2, 2] });
}

/** The folder of llama.cpp's programs, and of the Python that converts the model. */
function programs(): string {
  const prefix = join(cache, `llama.cpp-${BUILD}`);
  // A conda environment cannot be renamed into place, so a file marks it as whole.
  const whole = join(prefix, 'installed');
  if (!existsSync(whole)) {
    const conda = ['micromamba', 'mamba', 'conda'].find((name) => which.sync(name, { nothrow: true }));
    if (conda === undefined)
      throw new Error('llama.cpp comes from conda-forge. Install micromamba, mamba or conda, and try again.');
    rmSync(prefix, { recursive: true, force: true });
    const packages = [`llama.cpp=${BUILD}`, 'python=3.12', 'pip'];
    run(conda, 'create', '-qy', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages);
    run(join(prefix, 'bin/python'), '-m', 'pip', 'install', '-q', ...CONVERTER_NEEDS);
    writeFileSync(whole, '');
  }
  return join(prefix, 'bin');
}

function weights(quantisation: Quantisation): string {
  const path = join(cache, `${MODEL}-${quantisation}.gguf`);
  if (!existsSync(path)) {
    const converting = join(cache, 'converting');
    const [full, small] = [join(converting, 'f16.gguf'), join(converting, 'quantised.gguf')];
    mkdirSync(converting, { recursive: true });
    run(join(programs(), 'python'), beside('convert.py'), ...MODELS[MODEL], full);
    execFileSync(join(programs(), 'llama-quantize'), [full, small, quantisation], { stdio: 'pipe' });
    renameSync(small, path);
    rmSync(converting, { recursive: true });
  }
  return path;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

interface Llama {
  url: string;
  stop(): Promise<void>;
}

/** `LLAMA_SERVER` names another build of the server, such as one that is compiled for this processor. */
export async function startLlama(quantisation: Quantisation): Promise<Llama> {
  mkdirSync(cache, { recursive: true });
  const [model, port] = [weights(quantisation), await freePort()];
  const settings = {
    model,
    alias: MODEL,
    host: '127.0.0.1',
    port,
    parallel: SLOTS,
    'ctx-size': SLOTS * CONTEXT_TOKENS,
    temp: 0,
    // On a processor it halves the speed of a long window.
    'flash-attn': 'off',
    'chat-template-file': beside('tools.jinja'),
  };
  const log = join(cache, 'server.log');
  const child = spawn(
    process.env.LLAMA_SERVER || join(programs(), 'llama-server'),
    Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]),
    { stdio: ['ignore', 'ignore', openSync(log, 'w')] },
  );
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  const kill = (): boolean => child.kill('SIGKILL');
  process.once('exit', kill);

  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => null))?.ok) {
    if (child.exitCode !== null || child.signalCode !== null)
      throw new Error(`llama-server did not start. See ${log}.`);
    await setTimeout(200);
  }
  return {
    url,
    async stop() {
      kill();
      await exited;
    },
  };
}
