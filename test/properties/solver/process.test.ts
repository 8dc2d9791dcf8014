import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';

const PROGRAM = fileURLToPath(new URL('idle-process.fixture.ts', import.meta.url));
const BUNDLED_WORKER = new URL('../../../dist/solver-worker.js', import.meta.url).href;

test.each([
  ['its sources', []],
  ['the bundle', [BUNDLED_WORKER]],
])('the worker runs from %s, and lets the process exit', async (_, worker) => {
  const { stdout } = await execa(process.execPath, ['--import', 'tsx', PROGRAM, ...worker], {
    timeout: 50_000,
  });
  expect(JSON.parse(stdout)).toMatchObject({ chosen: { admitted: 6 } });
});

test('terminating a worker whose code is being optimized does not abort the process', async () => {
  // These flags delay the compiler, and make each of its allocations request a garbage collection.
  const flags = [
    '--concurrent-recompilation-delay=60',
    '--min-semi-space-size=64',
    '--max-semi-space-size=64',
    '--initial-old-space-size=8',
  ];
  const program = fileURLToPath(new URL('ending-threads.fixture.ts', import.meta.url));
  const { stdout } = await execa(process.execPath, [...flags, '--import', 'tsx', program], {
    // Without test/setup/optimize-less.cjs, so that the compiler is as busy as in production.
    env: { NODE_OPTIONS: '' },
    timeout: 50_000,
  });
  expect(stdout).toBe('survived');
});
