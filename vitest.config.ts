import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const setupFile = (name: string): URL => new URL(`test/setup/${name}`, import.meta.url);

const everyProject = {
  setupFiles: ['test/setup/clear-environment.ts'],
  execArgv: ['--require', fileURLToPath(setupFile('optimize-less.cjs'))],
  // A worker loads and compiles the source once, not for each file. So a test must leave nothing changed.
  isolate: false,
  restoreMocks: true,
  unstubEnvs: true,
  testTimeout: 120_000,
  hookTimeout: 120_000,
};

// Vitest loads only the test files, and Node all that they import. Vitest would turn each use of an imported name into
// a call of a getter. This rules out replacing a module, and a global set-up, whose process has no TypeScript loader.
const loadedByNode = {
  ...everyProject,
  server: { deps: { external: [/(?<!\.test)\.ts$/] } },
  execArgv: [...everyProject.execArgv, '--import', setupFile('strip-types.js').href],
};

export default defineConfig({
  test: {
    // The default leaves a core idle, which is half of a small machine.
    maxWorkers: availableParallelism(),
    projects: [
      {
        test: {
          ...loadedByNode,
          name: 'unit',
          include: [
            '{packages,services}/**/*.test.ts',
            'test/{audit,backup,bench,cli,gateway,openstack,properties,scenarios,services}/**/*.test.ts',
          ],
        },
      },
      {
        test: {
          ...loadedByNode,
          name: 'simulation',
          include: ['test/faults/simulation/*.test.ts'],
          exclude: ['**/planted-bugs.test.ts'],
        },
      },
      {
        test: {
          ...everyProject,
          name: 'planted-bugs',
          include: ['test/faults/simulation/planted-bugs.test.ts'],
          // The sabotage replaces modules.
          isolate: true,
        },
      },
      {
        test: {
          ...loadedByNode,
          name: 'fuzzing',
          include: ['test/faults/fuzzing/*.test.ts'],
          // A refusal must be cheap, so one that takes much memory fails the run.
          // The young generation counts too, and its default size differs between releases of Node.
          execArgv: [...loadedByNode.execArgv, '--max-old-space-size=320', '--max-semi-space-size=16'],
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
          globalSetup: ['test/integration/global-setup.ts', 'test/browser/global-setup.ts'],
        },
      },
    ],
  },
});
