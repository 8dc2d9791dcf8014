import { flattenTree, type ProviderNode } from '@berth/api';
import { Fleet, type FleetEntity, type ProviderEntity } from '@berth/state';

type Totals = Record<string, number>;

export function times<Item>(length: number, make: (index: number) => Item): Item[] {
  return Array.from({ length }, (_, index) => make(index));
}

export function node(provider: string, totals: Totals, overrides: Partial<ProviderNode> = {}): ProviderNode {
  const inventory = Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, { total }]));
  return { provider, inventory, ...overrides };
}

export function host(name: string, totals: Totals, overrides: Partial<ProviderEntity> = {}): FleetEntity[] {
  const root: ProviderEntity = { type: 'provider', ...node(name, totals), ...overrides };
  const reported = flattenTree(root).map(
    ({ provider, capabilities = [] }): FleetEntity => ({
      type: 'capabilities',
      provider,
      source: 'agent',
      capabilities,
    }),
  );
  return [root, ...reported];
}

/** A pool and its hosts, in an aggregate named after the pool. */
export function pool(name: string, totals: Totals, hosts: readonly string[]): FleetEntity[] {
  const members = [name, ...hosts].map((provider): FleetEntity => ({ type: 'membership', aggregate: name, provider }));
  return [...host(name, totals, { shared: true }), ...members];
}

export function fleetOf(...entities: FleetEntity[][]): Fleet {
  const fleet = new Fleet();
  for (const entity of entities.flat()) fleet.apply(entity, true);
  return fleet;
}

/** Runs a workload of one instance on the host. */
export function fill(fleet: Fleet, host: string, resources: Totals): void {
  const serial = fleet.workloadCount + 1;
  const workload = `w${serial}`;
  const place = { claim: `c${serial}`, claimedAt: 0, host, allocations: { [host]: resources } };
  fleet.apply({ type: 'workload', workload, id: workload, arrival: serial, definition: { resources } }, true);
  fleet.apply({ type: 'instance', workload, instance: 0, state: 'running', ...place }, true);
}
