import { startVirtualCluster } from '@berth/simulator';
import type { OutgoingRecord } from '@berth/transport';
import { expect, onTestFinished, test, vi } from 'vitest';
import { at, readToEnd } from '../../packages/transport/src/testing/records.fixture.ts';
import { boot, host, policy, setStatus } from '../scenarios/cluster.fixture.ts';
import { runningCluster } from '../scenarios/moves.fixture.ts';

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

test('a second drain leaves the only room of a move whose reservation is in flight', async () => {
  const cluster = await runningCluster(
    [
      policy({ maxMovesPerHost: 1, preemption: false }),
      host('h1', 3),
      boot('first', 1, { priority: 1, hosts: { only: ['h1', 'h5'] } }),
      boot('picky', 2, { hosts: { only: ['h1', 'h3'] } }),
      host('h2', 2),
      boot('urgent', 2, { priority: 2 }),
    ],
    [host('h3', 3), host('h4', 2), host('h5', 1)],
  );
  const { log } = cluster;
  const append = log.append.bind(log);
  const [end = 0] = await log.endOffsets('claims');
  const delayed: OutgoingRecord[] = [];
  const delay = vi.spyOn(log, 'append').mockImplementation(async (records) => {
    if (records[0]?.topic !== 'claims') return append(records);
    return records.map((record) => ({ topic: 'claims', partition: 0, offset: end + delayed.push(record) - 1 }));
  });

  for (const name of ['h1', 'h2']) await cluster.sendOne(setStatus(name, 'draining'));
  delay.mockRestore();
  await append(delayed);
  await cluster.advance(0);

  const hosts = (await cluster.startAll()).map(({ workload, instances }) => [workload, instances[0]?.host]);
  expect(Object.fromEntries(hosts)).toEqual({ first: 'h5', picky: 'h3', urgent: 'h4' });
});
