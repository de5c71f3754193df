import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/real/*.real.ts'],
    globalSetup: ['test/real/setup.ts'],
    setupFiles: ['test/support/environment.ts'],
    reporters: ['verbose'],
    testTimeout: 1_800_000,
    hookTimeout: 180_000,
  },
});
