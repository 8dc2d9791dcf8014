// Loading bypasses Placement's API, so this checks through the API that Placement's data matches the dataset.
import { deepStrictEqual } from 'node:assert';
import { uuidOf } from '../../../peers/fleet.ts';
import type { PlacementServer } from '../../../peers/placement-server.ts';
import type { Shape, SyntheticDataset } from '../../datasets/synthetic.ts';
import { CLASSES, type Host } from './hosts.ts';
import { aggregateUuidsOf } from './placement-load.ts';
import { candidatesFor, OWNER, traitOf } from './placement-requests.ts';

const SAMPLED_HOSTS = 10;

export async function checkLoad(
  placement: PlacementServer,
  dataset: SyntheticDataset,
  hosts: readonly Host[],
): Promise<void> {
  await checkTotals(placement, dataset, hosts);
  const stride = Math.ceil(hosts.length / SAMPLED_HOSTS);
  for (const host of hosts.filter((_, index) => index % stride === 0)) await checkHost(placement, host);
  // Check the largest shapes, because usage rules them out most often.
  const shapes = dataset.shapes.toSorted((left, right) => right.resources.VCPU - left.resources.VCPU);
  for (const shape of [shapes.find((one) => one.capabilities), shapes.find((one) => !one.capabilities)])
    if (shape) await checkCandidates(placement, shape, hosts);
}

async function checkTotals(
  placement: PlacementServer,
  dataset: SyntheticDataset,
  hosts: readonly Host[],
): Promise<void> {
  // On PostgreSQL, Placement's query for totals by consumer type fails, so this asks for all types as one.
  const { usages } = await placement.call<{ usages: Record<string, Record<string, number>> }>(
    'GET',
    `/usages?project_id=${OWNER.project_id}&consumer_type=all`,
  );
  const totals = usages.all;
  deepStrictEqual(totals?.consumer_count ?? 0, dataset.instances.length, "Placement's count of consumers is wrong");
  for (const name of CLASSES) {
    const used = hosts.reduce((sum, host) => sum + host.used[name], 0);
    deepStrictEqual(totals?.[name] ?? 0, used, `Placement's usage of ${name} is wrong`);
  }
}

async function checkHost(placement: PlacementServer, host: Host): Promise<void> {
  const path = `/resource_providers/${uuidOf(host.name)}`;
  const { usages } = await placement.call<{ usages: unknown }>('GET', `${path}/usages`);
  const { traits } = await placement.call<{ traits: string[] }>('GET', `${path}/traits`);
  const { aggregates } = await placement.call<{ aggregates: string[] }>('GET', `${path}/aggregates`);
  deepStrictEqual(
    [usages, traits.sort(), aggregates.sort()],
    [host.used, host.capabilities.map(traitOf).sort(), aggregateUuidsOf(host).sort()],
    `Placement's view of ${host.name} is wrong`,
  );
}

async function checkCandidates(placement: PlacementServer, shape: Shape, hosts: readonly Host[]): Promise<void> {
  const candidates = await candidatesFor(placement, shape, hosts.length);
  deepStrictEqual(
    candidates.flatMap(({ allocations }) => Object.keys(allocations)).sort(),
    hosts
      .filter((host) => fits(host, shape))
      .map(({ name }) => uuidOf(name))
      .sort(),
    `Placement's candidates for ${JSON.stringify(shape)} are wrong`,
  );
}

function fits({ inventory, used, capabilities }: Host, shape: Shape): boolean {
  return (
    CLASSES.every((name) => used[name] + shape.resources[name] <= inventory[name]) &&
    (shape.capabilities?.require ?? []).every((name) => capabilities.includes(name))
  );
}
