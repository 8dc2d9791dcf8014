import { previewStatus, startVirtualCluster } from '@berth/simulator';
import { expect, onTestFinished, test } from 'vitest';

const HOSTS = Array.from({ length: 12 }, (_, index) => `h${index + 10}`);
const INSTANCES = 60;

async function movesPerInstance(policy: object): Promise<number> {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  await cluster.sendOne({ type: 'policy.set', policy });
  await cluster.sendTogether(
    HOSTS.map((provider) => ({ type: 'provider.inventory', provider, inventory: { VCPU: 10 } })),
  );
  await cluster.sendOne({ type: 'boot', workload: 'web', count: INSTANCES, resources: { VCPU: 1 } });
  await cluster.sendOne({ type: 'provider.set', providers: HOSTS, maintenance: { run: 'patch', step: 'pending' } });
  let moves = 0;
  for (const provider of HOSTS) {
    moves += (await previewStatus(cluster, [{ type: 'provider.set', provider, status: 'draining' }])).moves.length;
    await cluster.sendOne({ type: 'provider.set', provider, status: 'enabled', maintenance: null });
  }
  return moves / INSTANCES;
}

test('only the instances of the first host move twice, which without the cost others do too', async () => {
  const fewest = 1 + 1 / HOSTS.length;
  expect(await movesPerInstance({})).toBeCloseTo(fewest);
  expect(await movesPerInstance({ costs: { maintenance: 0 } })).toBeGreaterThan(fewest);
});
