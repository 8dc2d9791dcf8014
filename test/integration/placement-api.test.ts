import { randomUUID } from 'node:crypto';
import { audit } from '@berth/audit';
import { expect, it } from 'vitest';
import { placementClient } from '../openstack/placement-api.fixture.ts';
import { logged, newCell, serveInProcess } from './cell.fixture.ts';
import { describeWithServers } from './servers.ts';

describeWithServers('the Placement API', () => {
  it("keeps one state for two gateways and Berth's own boots, across a change of the leader", async () => {
    const cell = newCell();
    const stopServices = serveInProcess(cell);
    const startGateway = async () => {
      const { placementUrl } = await logged(cell.launch('gateway', '--port=0', '--placement-port=0'), 'ready');
      return placementClient(placementUrl as string);
    };
    const [one, other] = await Promise.all([startGateway(), startGateway()]);
    const uuid = await one.addProvider('nova-1', { VCPU: 12 });
    const path = `/resource_providers/${uuid}`;
    expect(await other.ok('GET', path)).toMatchObject({ name: 'nova-1', generation: 1 });

    const consumer = randomUUID();
    const rivals = await Promise.all([one, other].map(({ allocate }) => allocate({ [uuid]: { VCPU: 1 } }, consumer)));
    expect(rivals.map(({ status }) => status).sort()).toEqual([204, 409]);
    const attempts = Array.from({ length: 10 }, (_, index) => [
      ...[one, other].map(async ({ allocate }) => (await allocate({ [uuid]: { VCPU: 1 } })).status === 204),
      cell
        .sendOne({ type: 'boot', workload: `w${index}`, resources: { VCPU: 1 } })
        .then(({ status }) => status === 'placed'),
    ]);
    expect((await Promise.all(attempts.flat())).filter(Boolean)).toHaveLength(11);
    const allocations = await one.ok('GET', `${path}/allocations`);

    await stopServices();
    expect(await other.ok('GET', `${path}/allocations`)).toEqual(allocations);
    const shrinking = other.set(uuid, 'inventories', { VCPU: { total: 8 } });
    serveInProcess(cell);
    expect((await shrinking).resource_provider_generation).toBe(allocations.resource_provider_generation + 1);
    await one.ok('DELETE', `/allocations/${consumer}`);
    expect((await other.ok('GET', `${path}/usages`)).usages).toEqual({ VCPU: 11 });
    expect((await audit(cell.log, cell.view, new AbortController().signal)).violations).toEqual([]);
  });
});
