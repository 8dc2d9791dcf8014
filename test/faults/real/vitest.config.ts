import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/faults/real/*.test.ts'],
    setupFiles: ['test/setup/clear-environment.ts'],
    fileParallelism: false,
    testTimeout: 1_800_000,
    hookTimeout: 120_000,
    disableConsoleIntercept: true,
    reporters: ['verbose'],
  },
});
