/** The built command in one folder, set up alike for recording a release and for opening one. */
import { join } from 'node:path';
import pg from 'pg';
import type { Simulator } from '../simulator/index.js';
import { type Env, startCommand } from '../support/command.js';

export const KEY = 'sk-test-0123456789-dummy';
const PINNED_PORT = 2;

export function machineAt(root: string, model: Simulator, services: Env = {}) {
  const redirect = new URL(`redirect.js?from=${PINNED_PORT}&to=${new URL(model.url).port}`, import.meta.url);
  const env = {
    STINT_HOME: join(root, 'home'),
    STINT_HOST: 'recorder',
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${PINNED_PORT}`,
    ANTHROPIC_API_KEY: KEY,
    OPENAI_BASE_URL: `http://127.0.0.1:${PINNED_PORT}/v1`,
    OPENAI_API_KEY: KEY,
    NODE_OPTIONS: `--import=${redirect}`,
    ...services,
  };
  const run = (words: string) => startCommand(words.split(' '), { cwd: root, env }).done;

  /** Runs a command with `--json`, and returns what it printed. Any other exit code throws. */
  async function stint(words: string, code = 0) {
    const done = await run(`${words} --json`);
    if (done.code !== code) throw new Error(`stint ${words} exited with ${done.code}:\n${done.said}`);
    return done.json;
  }

  return { root, env, run, stint, path: (name: string) => join(root, name) };
}

export type Machine = ReturnType<typeof machineAt>;

export function sqlAt(url: string) {
  return async (text: string, values?: unknown[]) => {
    const client = new pg.Client(url).on('error', () => {});
    await client.connect();
    return client
      .query(text, values)
      .then(({ rows }) => rows)
      .finally(() => client.end());
  };
}
