import { startVirtualCluster } from '@berth/simulator';
import { expect, onTestFinished, test } from 'vitest';
import { at, readToEnd } from '../../packages/transport/src/testing/records.fixture.ts';

test('a reservation that is in flight does not make its host look over capacity', async () => {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  await cluster.sendOne({ type: 'policy.set', policy: { overCapacity: 'shed' } });
  await cluster.sendOne({ type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 2 } });
  await cluster.sendOne({ type: 'boot', workload: 'a', resources: { VCPU: 2 } });
  await cluster.sendOne({ type: 'boot', workload: 'b', resources: { VCPU: 2 }, wait: true });
  const [end] = await cluster.log.endOffsets('claims');

  await cluster.advance(10_000);

  // A host that looked over capacity would get a `shedding` claim.
  const claims = await readToEnd(cluster.log, at('claims', end));
  expect(new Set(claims.map(({ value }) => JSON.parse(String(value)).type))).toEqual(new Set(['reservation']));
});
