import { readdirSync, readFileSync } from 'node:fs';
import type { Call, Simulator } from '../simulator/index.js';
import { stepOf, themesReply } from '../simulator/themes.js';
import { test as base, type User } from '../support/product.js';

export const EXAMPLE = readFileSync(new URL('../../examples/themes.yaml', import.meta.url), 'utf8');
export const RUN = 'run in.jsonl --job job.yaml --out out --json';

/** Starts with the example's job file, and a model that answers it. */
export const test = base.extend<{ themes: undefined }>({
  themes: [
    async ({ user, model }, use) => {
      user.write('job.yaml', EXAMPLE);
      model.configure({ script: themesReply });
      await use(undefined);
    },
    { auto: true },
  ],
});

export function linesOf(user: User, step: string, out = 'out') {
  const text = user.read(`${out}/steps/${step}.jsonl`);
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

export function filesOf(user: User, out = 'out') {
  const names = ['results.jsonl', ...readdirSync(user.path(`${out}/steps`)).map((name) => `steps/${name}`)];
  return Object.fromEntries(names.map((name) => [name, user.read(`${out}/${name}`)]));
}

/** Returns a function that counts, by step, the calls made since it was last called. */
export function callCounter(model: Simulator) {
  let seen = 0;
  return () => {
    const counts: Record<string, number> = {};
    const calls: Call[] = model.calls.slice(seen);
    for (const call of calls)
      counts[stepOf(call) ?? 'unknown'] = (counts[stepOf(call) ?? 'unknown'] ?? 0) + 1;
    seen += calls.length;
    return counts;
  };
}
