import { loadPlugins, pluginsOf } from '@berth/engine';
import { startVirtualCluster, type VirtualClusterOptions } from '@berth/simulator';
import { describe, expect, onTestFinished, test } from 'vitest';

const boot = (workload: string, more = {}) => ({ type: 'boot', workload, resources: { VCPU: 2 }, ...more });
const hostsIn = (results) => results.map(({ placements, reason }) => placements?.[0].host ?? reason.code);
const only = (plugin: unknown) => pluginsOf(new Map([['plugin.js', plugin]]));

async function cellWith(options: VirtualClusterOptions, policy: object) {
  const cluster = await startVirtualCluster(options);
  onTestFinished(() => cluster.stop());
  const type = 'provider.inventory';
  const results = await cluster.sendTogether([
    ...['a1', 'a2', 'b1'].map((rack) => ({
      type,
      provider: rack,
      inventory: { VCPU: 4 },
      topology: { rack },
    })),
    { type: 'policy.set', policy: { solverBudgetMs: 30_000, ...policy } },
  ]);
  expect(results.map(({ status }) => status)).toEqual(Array(4).fill('applied'));
  return cluster;
}

describe.each(['greedy', 'milp'])('under the solver %s', (solver) => {
  test('the example prefers cheap power, keeps a ceiling, and fails only the boot with a bad hint', async () => {
    const plugins = await loadPlugins(['examples/power-price.js']);
    const cell = await cellWith({ plugins }, { solver, costs: { powerPrice: 10 } });
    const results = await cell.sendTogether([
      boot('w1', { hints: { maxPowerPrice: 0.15 } }),
      boot('w2', { hints: { maxPowerPrice: 'low' } }),
      boot('w3', { hints: { maxPowerPrice: 0.15 } }),
      boot('w4', { hints: { maxPowerPrice: 0.15 } }),
      boot('w5'),
    ]);
    expect(hostsIn(results)).toEqual(['a2', 'plugin-error', 'a2', 'no-capacity', 'b1']);
    expect(results[1].reason?.message).toBe(
      "the plugin's constraint powerCeiling failed: hints.maxPowerPrice must be a number",
    );
  });

  test('a rule without a shape is asked for every request', async () => {
    const admits = (host, { definition }) => host.name !== definition.hints;
    const cell = await cellWith({ plugins: only({ constraints: [{ name: 'not', admits }] }) }, { solver });
    const results = await cell.sendTogether(['a1', 'a2', 'b1'].map((name) => boot(name, { hints: name, count: 2 })));
    expect(results.filter(({ status }) => status === 'placed').length).toBeGreaterThanOrEqual(2);
    for (const { workload, placements = [] } of results)
      expect(placements.map(({ host }) => host)).not.toContain(workload);
  });
});

test('a cost that threw halfway through a ranking leaves no host out of the next one', async () => {
  let isBroken = true;
  const ofHost = ({ name }) => {
    if (isBroken && name === 'a1') throw new Error('no prices');
    return name === 'a1' ? 0 : 1;
  };
  const cell = await cellWith({ plugins: only({ costs: [{ name: 'c', shape: () => null, ofHost }] }) }, {});
  expect((await cell.sendOne(boot('w1'))).reason?.code).toBe('plugin-error');
  isBroken = false;
  expect((await cell.sendOne(boot('w1', { count: 6 }))).status).toBe('placed');
});

test('a plugin that throws holds up neither waiting workloads nor a drain for good', async () => {
  let isBroken = false;
  const admits = () => {
    if (isBroken) throw new Error('down');
    return true;
  };
  const cell = await cellWith({ plugins: only({ constraints: [{ name: 'flaky', admits }] }) }, {});
  await cell.sendOne(boot('full', { count: 6 }));
  await cell.sendOne(boot('patient', { wait: true }));
  isBroken = true;
  await cell.sendOne({ type: 'release', workload: 'full', instances: [1, 2, 4, 5] });
  await cell.sendOne({ type: 'provider.set', provider: 'a1', status: 'draining' });
  const statuses = async () => (await cell.workloads()).map(({ status }) => status);
  expect(await statuses()).toEqual(['placed', 'waiting']);
  await cell.sendOne({ type: 'policy.set', policy: { constraints: { flaky: false } } });
  expect(await statuses()).toEqual(['moving', 'placed']);
});

test('capacity that was freed while a plugin was failing is found at the next change anywhere', async () => {
  let isBroken = false;
  const admits = () => {
    if (isBroken) throw new Error('down');
    return true;
  };
  const constraints = [{ name: 'flaky', admits, shape: () => null }];
  const cell = await cellWith({ plugins: only({ constraints }) }, { strategy: 'pack' });
  await cell.sendOne(boot('full', { count: 6 }));
  await cell.sendOne(boot('patient', { wait: true }));
  isBroken = true;
  await cell.sendOne({ type: 'release', workload: 'full', instances: [0] });
  isBroken = false;
  await cell.sendOne({ type: 'provider.set', provider: 'b1', status: 'disabled' });
  expect((await cell.workloads()).map(({ status }) => status)).toEqual(['placed', 'placed']);
});

describe.each(['greedy', 'milp'])('a rule that reads other hosts, under %s,', (solver) => {
  const admits = (_host, _needs, { hosts }) =>
    [...hosts.values()].reduce((sum, { root }) => sum + root.occupants, 0) < 3;
  const plugins = only({ constraints: [{ name: 'three-in-all', kind: 'room', admits }] });

  test('holds within a multi-instance boot and within a batch', async () => {
    const cell = await cellWith({ plugins }, { solver });
    expect((await cell.sendOne(boot('gang', { count: 4 }))).reason?.code).toBe('no-capacity');
    const results = await cell.sendTogether(['w1', 'w2', 'w3', 'w4'].map((name) => boot(name)));
    expect(results.map(({ status }) => status)).toEqual(['placed', 'placed', 'placed', 'refused']);
  });

  test('lets a waiting workload onto a host that has not changed itself', async () => {
    const cell = await cellWith({ plugins }, { solver });
    await cell.sendOne(boot('small', { count: 3, resources: { VCPU: 1 }, hosts: { only: ['a1'] } }));
    await cell.sendOne(boot('patient', { wait: true, resources: { VCPU: 4 } }));
    await cell.sendOne({ type: 'release', workload: 'small', instances: [0] });
    expect((await cell.workloads()).map(({ status }) => status)).toEqual(['placed', 'placed']);
  });
});

test("placement-state enforces a plugin's constraint on a claim that ignores it", async () => {
  const admits = ({ name }) => name !== 'a1';
  const cell = await cellWith({ plugins: only({ constraints: [{ name: 'not-a1', admits }] }) }, {});
  const forged = (host: string, offset: number) => ({
    topic: 'claims' as const,
    key: null,
    value: JSON.stringify({
      type: 'claim',
      source: { partition: 7, from: offset, offset },
      request: boot(`on-${host}`),
      placements: [{ instance: 0, host, allocations: { [host]: { VCPU: 2 } } }],
    }),
  });
  await cell.log.append([forged('a1', 0), forged('a2', 1)]);
  await cell.advance(0);
  expect((await cell.workloads()).map(({ workload }) => workload)).toEqual(['on-a2']);
});

test("a plugin's solver is chosen live, and greedy is used when it throws", async () => {
  const reports = [];
  const solve = async ({ jobs }) => {
    if (jobs.length > 2) throw new Error('too many');
    return { plan: jobs.map(() => [{ instance: 0, host: 'b1', allocations: { b1: { VCPU: 2 } } }]) };
  };
  const ofHost = ({ name }) => Number(name !== 'b1');
  const plugins = only({ solvers: [{ name: 'mine', solve }], costs: [{ name: 'c', ofHost }] });
  const cell = await cellWith({ plugins, onSolved: (report) => reports.push(report) }, { solver: 'mine' });
  expect(hostsIn(await cell.sendTogether([boot('w1'), boot('w2')]))).toEqual(['b1', 'b1']);
  expect(hostsIn(await cell.sendTogether([boot('w3'), boot('w4'), boot('w5')]))).toEqual(['a1', 'a2', 'a1']);
  expect((await cell.sendOne(boot('lone'))).status).toBe('placed');
  expect(reports.map(({ fallback }) => fallback?.message)).toEqual([undefined, 'solver mine failed: too many']);
});
