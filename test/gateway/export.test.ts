import { startVirtualCluster } from '@berth/simulator';
import { expect, onTestFinished, test } from 'vitest';
import { boot, host, startGateway } from './gateway.fixture.ts';
import { poolFor, RECOVERING_CELL, setStatus } from './recovering-cell.fixture.ts';

const pair = (workload: string): object => ({ ...boot(workload), groups: [{ name: 'pair', policy: 'affinity' }] });
const onPool = { type: 'boot', workload: 'vm', resources: { VCPU: 1, DISK_GB: 4 } };

test.for<[string, object[]]>([
  ['a wait with a share, and a move within a host', RECOVERING_CELL],
  ["a group's move", [host('h1'), pair('a'), pair('b'), host('h2'), { type: 'move', workload: 'a' }]],
  [
    'a move to another pool',
    [host('h1'), ...poolFor('old', 'h1'), onPool, host('h2'), ...poolFor('new', 'h2'), setStatus('old', 'draining')],
  ],
])('the export rebuilds %s', async ([, messages]) => {
  const { cluster, post, url } = await startGateway();
  await post(messages);
  const copy = await startVirtualCluster();
  onTestFinished(() => copy.stop());
  for (const line of (await (await fetch(`${url}/v1/export`)).text()).trim().split('\n')) {
    const { expect: _, ...message } = JSON.parse(line);
    expect((await copy.sendOne(message)).status, line).not.toMatch(/refused|invalid/);
  }
  const stateOf = async (cell: typeof copy) => ({
    providers: (await cell.providers()).map(({ provider, inventory }) => [provider, inventory]),
    workloads: (await cell.workloads()).map(({ workload, instances, waiting }) => [
      workload,
      instances.map((each) => [each.host, each.allocations, each.move?.to, each.move?.allocations]),
      waiting?.map(({ allocations }) => allocations),
    ]),
  });
  expect(await stateOf(copy)).toEqual(await stateOf(cluster));
});
