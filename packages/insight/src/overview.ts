import {
  HOST_STATES,
  type HostState,
  hostStateOf,
  type MapDocument,
  type StatusDocument,
} from '@berth/contracts';
import { byName, classesOf, type Fleet, type Host, isOverCapacity, type Provider } from '@berth/fleet';

/** Each host has an entry for every class on the map, so the rarest of a great many are left off. */
const MOST_MAPPED_CLASSES = 32;
const SHARE_STEPS = 10_000;

interface Stock {
  capacity: number;
  used: number;
}

export function summaryOf(fleet: Fleet): Omit<StatusDocument, 'cell' | 'sequence' | 'time'> {
  const counts = { workloads: 0, instances: 0, waiting: 0, moving: 0 };
  for (const { instances, waits } of fleet.workloads()) {
    counts.workloads++;
    counts.instances += instances.size;
    for (const { move } of instances.values()) if (move) counts.moving++;
    for (const wait of waits.values()) counts.waiting += wait.instances.length;
  }
  return {
    hosts: { total: fleet.hosts.size, ...hostStatesOf(fleet) },
    pools: fleet.pools.size,
    aggregates: fleet.aggregates.size,
    ...counts,
    resources: Object.fromEntries([...stocksOf(fleet.providers())].sort(([a], [b]) => (a < b ? -1 : 1))),
    strategy: fleet.policy.strategy,
    solver: fleet.policy.solver,
  };
}

export function hostStatesOf(fleet: Fleet): Record<HostState, number> {
  const states = Object.fromEntries(HOST_STATES.map((state) => [state, 0])) as Record<HostState, number>;
  for (const host of fleet.hosts.values()) states[stateOf(host)]++;
  return states;
}

/** The commonest class comes first. */
export function mapOf(fleet: Fleet): Omit<MapDocument, 'sequence'> {
  const hosts = [...fleet.hosts.values()]
    .sort(byName)
    .map((host) => ({ host, stocks: stocksOf(host.providers) }));
  const classes = commonestFirst(hosts.flatMap(({ stocks }) => [...stocks.keys()]))
    .slice(0, MOST_MAPPED_CLASSES)
    .map(([resourceClass]) => resourceClass);
  return {
    classes,
    hosts: hosts.map(({ host, stocks }) => ({
      provider: host.name,
      zone: host.topology.get('zone'),
      rack: host.topology.get('rack'),
      state: stateOf(host),
      instances: host.root.occupants,
      use: classes.map((resourceClass) => shareOf(stocks.get(resourceClass))),
    })),
  };
}

/** Each name with how often it occurs. */
export function commonestFirst(names: Iterable<string>): Array<[name: string, count: number]> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1));
}

function stateOf(host: Host): HostState {
  const { status = 'enabled', down = false } = host.root.condition;
  return hostStateOf({ status, down, available: !host.root.closure, overCapacity: isOverCapacity(host) });
}

export function stocksOf(providers: Iterable<Provider>): Map<string, Stock> {
  const stocks = new Map<string, Stock>();
  for (const provider of providers) {
    for (const resourceClass of classesOf(provider)) {
      const stock = stocks.get(resourceClass) ?? { capacity: 0, used: 0 };
      stock.capacity += provider.supplies.get(resourceClass)?.capacity ?? 0;
      stock.used += provider.used.get(resourceClass) ?? 0;
      stocks.set(resourceClass, stock);
    }
  }
  return stocks;
}

/** Use of a class that has no capacity left is shown as twice full. */
function shareOf(stock: Stock | undefined): number | null {
  if (!stock?.capacity) return stock?.used ? 2 : null;
  return Math.round((SHARE_STEPS * stock.used) / stock.capacity) / SHARE_STEPS;
}
