import { setTimeout } from 'node:timers/promises';

const PATIENCE = 60_000;

/** Resolves with the first truthy value. The tests' own `until` works only inside Vitest. */
export async function until<T>(check: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; await setTimeout(250)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Never came true: ${check}`);
}
