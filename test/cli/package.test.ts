import { cp, mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startUntilReady } from '../../deploy/local/child-process.ts';
import { parseLogLine } from '../../deploy/local/service-process.ts';
import manifest from '../../package.json' with { type: 'json' };

const CALLER = `
import { connect } from 'berth';
const berth = await connect({ url: process.argv[2] });
for (const provider of ['h1', 'h2'])
  await berth.report({ type: 'provider.inventory', provider, inventory: { VCPU: 10 } });
await berth.command({ type: 'policy.set', policy: { solver: 'milp', strategy: 'pack', solverBudgetMs: 30000 } });
// Greedy fits only five of these.
await berth.batch({ boots: [5, 4, 3, 3, 3, 2].map((VCPU, n) => ({ workload: 'w' + n, resources: { VCPU } })) });
const { status } = await berth.workload('w5');
const { reason } = await berth.boot({ workload: 'miser', resources: { VCPU: 1 }, hints: { maxPowerPrice: 0.1 } });
console.log(JSON.stringify({ status, reason: reason.message }));
await berth.close();`;

const TYPED = `
import { connect } from 'berth';
import type { Plugin } from 'berth/plugin';
const berth = await connect({ url: 'http://127.0.0.1:7420' });
const { placements } = await berth.boot({ workload: 'web', resources: { VCPU: 2 } });
export const host: string | undefined = placements?.[0]?.host;
// @ts-expect-error
await berth.boot({ workload: 'web', resources: { VCPU: 'two' } });
// @ts-expect-error
export const plugin: Plugin = { constraints: [{ name: 'named', admits: (host) => host.name }] };`;

const INSTALLED = 'node_modules/berth';
const COMMAND = join(INSTALLED, manifest.bin.berth);

let project: string;
const run = (file: string, ...words: string[]) => execa(file, words, { cwd: project });

/** Packs a copy without the scripts, since a build would empty dist/ under the other tests. */
async function pack(): Promise<string> {
  const copy = join(project, 'copy');
  for (const path of manifest.files) await cp(path, join(copy, path), { recursive: true });
  await writeFile(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  return join(copy, (await execa('npm', ['pack', '--silent'], { cwd: copy })).stdout);
}

// The package's dependencies are linked from the checkout, so that no registry is needed. No other module can be
// resolved.
beforeAll(async () => {
  project = await mkdtemp(join(tmpdir(), 'berth-package-'));
  await writeFile(join(project, 'package.json'), '{"type": "module"}');
  await mkdir(join(project, INSTALLED), { recursive: true });
  await run('tar', '-xzf', await pack(), '-C', INSTALLED, '--strip-components=1');
  for (const name of [...Object.keys(manifest.dependencies), '@types/node']) {
    const link = join(project, 'node_modules', name);
    await mkdir(dirname(link), { recursive: true });
    await symlink(resolve('node_modules', name), link);
  }
});
afterAll(() => rm(project, { recursive: true, force: true }));

test("the installed command serves the dashboard and the client, with a plugin and the solver's worker", async () => {
  const cell = await startUntilReady({
    name: 'berth up',
    command: [join(project, COMMAND), 'up'],
    environment: {
      ...process.env,
      BERTH_PORT: '0',
      BERTH_DATA_DIR: join(project, 'data'),
      BERTH_PLUGIN: join(project, INSTALLED, 'examples/power-price.js'),
    },
    isReadyLine: (line) => parseLogLine(line).msg === 'ready',
  });
  onTestFinished(async () => void (await cell.stop()));
  const url = String(cell.lines.map(parseLogLine).find(({ msg }) => msg === 'ready')?.url);

  const script = /src="(.*?)"/.exec(await (await fetch(url)).text())?.[1];
  expect((await fetch(`${url}/${script}`)).headers.get('content-type')).toMatch(/javascript/);

  await writeFile(join(project, 'caller.js'), CALLER);
  expect(JSON.parse((await run(process.execPath, 'caller.js', url)).stdout)).toEqual({
    status: 'placed',
    reason: 'no host has power at 0.1 a kWh or less',
  });
});

test('the installed command simulates an example', async () => {
  const { stdout } = await run(COMMAND, 'simulate', join(INSTALLED, 'examples/preemption.yaml'));
  expect(stdout).toContain('evicts report #0 from h1');
});

test('the installed types of the client and of plugins are complete, and catch mistakes', async () => {
  await writeFile(join(project, 'typed.ts'), TYPED);
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--types', 'node'];
  expect(await run(resolve('node_modules/.bin/tsc'), ...flags, 'typed.ts')).toMatchObject({ stdout: '' });
});
