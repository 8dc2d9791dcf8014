// Berth as a Placement: a cell that holds the dataset as OpenStack's, behind its gateway's Placement API.
import { freePort, LOOPBACK } from '../../../deploy/local/loopback.ts';
import { ownerFields } from '../../../packages/openstack/src/model/consumers.ts';
import { capabilityOf, OPENSTACK } from '../../../packages/openstack/src/model/traits.ts';
import { uuidOf } from '../../peers/fleet.ts';
import { connect, type PlacementServer } from '../../peers/placement-server.ts';
import { inventoryOf } from './bench-fleet.ts';
import { hostsOf } from './peers/hosts.ts';
import { checkLoad } from './peers/placement-check.ts';
import { aggregateUuidsOf } from './peers/placement-load.ts';
import { OWNER, traitOf } from './peers/placement-requests.ts';
import type { SystemUnderTest } from './system-under-test.ts';

const CHANGE = { type: 'external.apply', managedBy: OPENSTACK };

export async function servePlacementApi(berth: SystemUnderTest): Promise<PlacementServer> {
  const { cell, dataset } = berth;
  const hosts = hostsOf(dataset);
  await cell.start();
  await berth.load(hosts, (host) => {
    const provider = {
      provider: host.name,
      uuid: uuidOf(host.name),
      ifGeneration: null,
      inventory: inventoryOf(host.inventory),
      capabilities: host.capabilities.map(traitOf).map(capabilityOf),
      addAggregates: aggregateUuidsOf(host),
    };
    const declare = provider.capabilities.map((name) => ({ kind: 'capability', name }));
    return { ...CHANGE, providers: [provider], declare };
  });
  const owner = ownerFields({ project: OWNER.project_id, user: OWNER.user_id, type: OWNER.consumer_type });
  await berth.load(dataset.instances, ({ name, host, shape }) => ({
    ...CHANGE,
    workloads: [{ workload: uuidOf(name), addToGeneration: 1, ...owner, allocations: { [host]: shape.resources } }],
  }));
  await cell.untilViewIsFresh();
  await cell.stopClient();
  const port = await freePort();
  await cell.launch('gateway', '--port', '0', '--placement-port', String(port)).ready;
  const api = connect(`http://${LOOPBACK}:${port}`);
  await checkLoad(api, dataset, hosts);
  return api;
}
