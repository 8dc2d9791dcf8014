import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';

const PROGRAM = fileURLToPath(new URL('idle-process.fixture.ts', import.meta.url));
const BUNDLED_WORKER = new URL('../../../dist/solver-worker.js', import.meta.url).href;

test.each([
  ['its sources', []],
  ['the bundle', [BUNDLED_WORKER]],
])('the worker runs from %s, and lets the process end', async (_, worker) => {
  const { stdout } = await execa(process.execPath, ['--import', 'tsx', PROGRAM, ...worker], {
    timeout: 50_000,
  });
  expect(JSON.parse(stdout)).toMatchObject({ chosen: { admitted: 6 } });
});
