import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const everyProject = {
  setupFiles: ['test/setup/clear-environment.ts'],
  // A worker loads and compiles the source once, not for each file. So a test must leave nothing changed.
  isolate: false,
  restoreMocks: true,
  unstubEnvs: true,
  testTimeout: 120_000,
  hookTimeout: 120_000,
};

export default defineConfig({
  test: {
    // The default leaves a core idle, which is half of a small machine.
    maxWorkers: availableParallelism(),
    projects: [
      {
        test: {
          ...everyProject,
          name: 'unit',
          include: [
            '{packages,services}/**/*.test.ts',
            'test/{audit,backup,bench,cli,gateway,properties,scenarios,services}/**/*.test.ts',
          ],
        },
      },
      {
        test: {
          ...everyProject,
          name: 'simulation',
          include: ['test/faults/simulation/*.test.ts'],
          // The sabotage replaces modules.
          isolate: true,
        },
      },
      {
        test: {
          ...everyProject,
          name: 'fuzzing',
          include: ['test/faults/fuzzing/*.test.ts'],
          // A refusal must be cheap, so one that takes much memory fails the run.
          // The young generation counts too, and its default size differs between releases of Node.
          execArgv: ['--max-old-space-size=320', '--max-semi-space-size=16'],
          isolate: true,
        },
      },
      {
        test: {
          ...everyProject,
          name: 'browser',
          include: ['test/browser/*.test.ts'],
          globalSetup: ['test/browser/global-setup.ts'],
          expect: { poll: { timeout: 30_000 } },
        },
      },
      {
        test: {
          ...everyProject,
          name: 'integration',
          include: ['test/integration/**/*.test.ts'],
          globalSetup: ['test/integration/global-setup.ts'],
        },
      },
    ],
  },
});
