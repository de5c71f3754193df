/**
 * Tests of the whole product, through the built command. A test file has one embedded stack. Each test has
 * its own folder and its own simulator, and so its own endpoint: tests share no answers, keys or limits.
 */
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Client } from '@temporalio/client';
import pg from 'pg';
import { test as base } from 'vitest';
import { ensureStack, findStack, stopStack } from '../../workers/stack/index.js';
import { type Simulator, startSimulator } from '../simulator/index.js';
import { type Env, startCommand } from './command.js';
import { until } from './wait.js';

export const KEY = 'sk-test-0123456789-dummy';

/** Distinct records. `numberOf` finds a record's number in a request. */
export function messages(count: number, from = 0) {
  return Array.from({ length: count }, (_, offset) => {
    const n = from + offset;
    return {
      id: `m${n}`,
      role: n % 2 ? 'assistant' : 'user',
      text: `Parcel #${n}# left depot ${n % 7} late.`,
    };
  });
}

export function numberOf(call: { text: string }) {
  return Number(/#(\d+)#/.exec(call.text)?.[1]);
}

function makeUser(home: string, dir: string, model: Simulator) {
  const env = { STINT_HOME: home, ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: KEY };
  const started: ReturnType<typeof startCommand>[] = [];
  const path = (name: string) => join(dir, name);
  const read = (name: string) => readFileSync(path(name), 'utf8');
  const stack = async () => (await findStack(env)) ?? ensureStack({ env: { ...process.env, ...env } });

  /** Starts a command. A string is split at spaces; `undefined` in `changes` unsets a variable. */
  function start(args: string | string[], changes: Env = {}, stdin?: string) {
    const words = typeof args === 'string' ? args.split(' ') : args;
    const command = startCommand(words, { cwd: dir, env: { ...env, ...changes }, stdin });
    started.push(command);
    return command;
  }

  /** Writes text, or an array as JSONL. */
  function write(name: string, content: string | Buffer | unknown[]) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(
      path(name),
      Array.isArray(content) ? content.map((row) => `${JSON.stringify(row)}\n`).join('') : content,
    );
  }

  async function sql(text: string, values: unknown[] = []) {
    const client = new pg.Client((await stack()).databaseUrl).on('error', () => {});
    await client.connect();
    return client
      .query(text, values)
      .then(({ rows }) => rows)
      .finally(() => client.end());
  }

  async function temporal<T>(use: (client: Client) => Promise<T>) {
    const { Client, Connection } = await import('@temporalio/client');
    const connection = await Connection.connect({ address: (await stack()).temporalAddress });
    return use(new Client({ connection })).finally(() => connection.close());
  }

  return {
    temporal,
    home,
    dir,
    env,
    path,
    read,
    write,
    start,
    sql,
    stack,
    exists: (name: string) => existsSync(path(name)),
    /** Runs a command to its end. */
    stint: (...args: Parameters<typeof start>) => start(...args).done,
    results: (out = 'out') =>
      read(`${out}/results.jsonl`)
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    progress: (out = 'out') => JSON.parse(read(`${out}/progress.json`)),
    /** Waits for progress.json to show a state. */
    reaches: (state: string, out = 'out') =>
      until(() => JSON.parse(read(`${out}/progress.json`)).state === state),
    /** Waits for the ledger to record a pause or a cancellation, which calls in flight do not delay. */
    isSetTo: (runState: string) =>
      until(
        async () =>
          (await sql('select from stint.jobs where out = $1 and run_state = $2', [path('out'), runState]))
            .length,
      ),
    async leave() {
      for (const { child } of started) child.kill('SIGKILL');
      if ((await findStack(env)) === null) return;
      await sql(
        `update stint.jobs set run_state = 'cancelled', epoch = epoch + 1 where run_state in ('running', 'waiting')`,
      );
    },
  };
}

export type User = ReturnType<typeof makeUser>;

export const test = base.extend<{ root: string; model: Simulator; user: User }>({
  root: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const root = realpathSync(mkdtempSync(join(tmpdir(), 'stint-test-')));
      await use(root);
      await stopStack({ STINT_HOME: join(root, 'home') });
      rmSync(root, { recursive: true, force: true });
    },
    { scope: 'file' },
  ],
  // biome-ignore lint/correctness/noEmptyPattern: as above
  async model({}, use) {
    const model = await startSimulator();
    await use(model);
    await model.close();
  },
  async user({ root, model }, use) {
    const user = makeUser(join(root, 'home'), mkdtempSync(join(root, 'work-')), model);
    await use(user);
    await user.leave();
  },
});
