import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BOOT, berth, folderWith, HOST, up } from './berth.fixture.ts';

const boots = [5, 4, 3, 3, 3, 2].map((VCPU, index) => ({ workload: `w${index}`, resources: { VCPU } }));

/** A solver that logs when it starts, and returns once a file named `go` exists. */
const SLOW_SOLVER = `
import { existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
async function solve(batch, greedy) {
  console.error('solving');
  while (!existsSync(new URL('go', import.meta.url))) await setTimeout(10);
  return { plan: greedy };
}
export default { solvers: [{ name: 'slow', solve }] };`;

test("a batch over HTTP comes back with its boots' results, and the gain shows in the log and the metrics", async () => {
  const { post, url, lineWith } = await up({ BERTH_DATA_DIR: await folderWith() });
  const result = await post([
    ...['h1', 'h2'].map((provider) => ({ ...HOST, provider, inventory: { VCPU: 10 } })),
    { type: 'policy.set', policy: { solver: 'milp', strategy: 'pack', solverBudgetMs: 30_000 } },
    { type: 'batch', boots },
  ]);
  expect(result.at(-1)).toMatchObject({
    status: 'applied',
    boots: boots.map(({ workload }) => ({ workload, status: 'placed' })),
  });
  expect(JSON.parse(await lineWith('solved a batch'))).toMatchObject({
    greedy: { admitted: 5 },
    chosen: { admitted: 6 },
    gap: 0,
  });
  const metrics = await (await fetch(`${url}/metrics`)).text();
  expect(metrics).toContain('berth_solver_batches_total{outcome="improved"} 1\n');
  expect(metrics).toContain('berth_solver_gained_boots 1\n');
});

test('releases and reports are answered while a solver works', async () => {
  const folder = await folderWith({ 'slow.mjs': SLOW_SOLVER });
  const { post, lineWith } = await up({ BERTH_DATA_DIR: folder }, '--plugin', join(folder, 'slow.mjs'));
  await post([HOST, BOOT, { type: 'policy.set', policy: { solver: 'slow', solverBudgetMs: 600_000 } }]);
  const batch = post({ type: 'batch', boots: boots.slice(1, 3) });
  await lineWith('solving');
  expect(await post([HOST, { type: 'release', workload: BOOT.workload }])).toMatchObject([
    { status: 'applied' },
    { status: 'released' },
  ]);
  await writeFile(join(folder, 'go'), '');
  expect(await batch).toMatchObject({ boots: [{ status: 'placed' }, { status: 'refused' }] });
});

test('the sample plugin meets its expectations', async () => {
  const files = ['examples/fleet.yaml', 'examples/power-price.yaml'];
  expect(await berth(['simulate', '--plugin', 'examples/power-price.js', ...files])).toMatchObject({
    exitCode: 0,
    stderr: '',
  });
});

test("neither a plugin's timer nor a solver that never closes keeps the process from ending", async () => {
  const folder = await folderWith({
    'never-closes.mjs': `setInterval(() => {}, 1000);
      export default { solvers: [{ name: 'a', solve() {}, close: () => new Promise(() => {}) }] };`,
  });
  const env = { BERTH_PLUGIN: join(folder, 'never-closes.mjs') };
  expect(await berth(['simulate', 'examples/fleet.yaml'], { env })).toMatchObject({
    exitCode: 0,
    stderr: '',
  });
});

test.each([
  [['simulate', 'examples/fleet.yaml'], 2],
  [['up', '--demo'], 1],
])('%j names a plugin that is missing', async (command, exitCode) => {
  const stderr = expect.stringMatching(/^(berth: )?absent\.js: can't be loaded: [^\n]*$/);
  expect(await berth([...command, '--plugin', 'absent.js'])).toMatchObject({ exitCode, stderr });
});
