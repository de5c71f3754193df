import { vi } from 'vitest';

/** Resolves with the first truthy value. A check that throws is tried again. */
export function until<T>(check: () => T | Promise<T>, timeout = 90_000) {
  return vi.waitFor(
    async () => {
      const value = await check();
      if (!value) throw new Error(`Never came true: ${check}`);
      return value as NonNullable<T>;
    },
    { timeout, interval: 50 },
  );
}

/** A promise for a simulator script to wait on, and the means to let it go. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
