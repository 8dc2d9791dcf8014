import type { MapDocument, StatusDocument, Usage } from '@berth/api';
import { runAtOnce } from '@berth/base';
import {
  brokenGroupsOf,
  byName,
  countByFrequency,
  evacuationPauseOf,
  type Fleet,
  fleetTotals,
  stateOfHost,
  usageByClass,
} from '@berth/state';

/** Each host has a value for every class on the map, so only the most common classes are included. */
const MAX_MAPPED_CLASSES = 32;
/** Utilization is rounded to four decimals, which keeps the document small. */
const ROUNDING_STEPS = 10_000;

export function statusSummaryOf(fleet: Fleet): Omit<StatusDocument, 'cell' | 'sequence' | 'time'> {
  const counts = { workloads: 0, instances: 0, waiting: 0, moving: 0 };
  const totals = runAtOnce(fleetTotals(fleet));
  for (const { instances, waits } of fleet.workloads()) {
    counts.workloads++;
    counts.instances += instances.size;
    for (const { move } of instances.values()) if (move) counts.moving++;
    for (const wait of waits.values()) counts.waiting += wait.instances.length;
  }
  return {
    hosts: { total: fleet.hosts.size, ...totals.hosts },
    evacuationPaused: evacuationPauseOf(fleet),
    pools: fleet.pools.size,
    aggregates: fleet.aggregates.size,
    ...counts,
    brokenGroups: brokenGroupsOf(fleet),
    resources: Object.fromEntries(
      [...totals.classes]
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([name, { capacity, used }]) => [name, { capacity, used }]),
    ),
    strategy: fleet.policy.strategy,
    solver: fleet.policy.solver,
  };
}

/** Builds the document for the dashboard's map. Its classes are sorted from the most common to the least. */
export function fleetMapOf(fleet: Fleet): Omit<MapDocument, 'sequence'> {
  const hosts = [...fleet.hosts.values()].sort(byName).map((host) => ({ host, usages: usageByClass(host.providers) }));
  const classes = countByFrequency(hosts.flatMap(({ usages }) => [...usages.keys()]))
    .slice(0, MAX_MAPPED_CLASSES)
    .map(([resourceClass]) => resourceClass);
  const levels = fleet.policy.topologyLevels;
  const needsRackPaths =
    levels.includes('rack') && levels.slice(levels.indexOf('rack') + 1).some((level) => level !== 'zone');
  return {
    classes,
    hosts: hosts.map(({ host, usages }) => ({
      provider: host.name,
      zone: host.topology.get('zone'),
      rack: host.topology.get('rack'),
      rackPath: needsRackPaths ? host.domains.get('rack') : undefined,
      state: stateOfHost(host),
      instances: host.root.occupants,
      use: classes.map((resourceClass) => utilizationOf(usages.get(resourceClass))),
    })),
  };
}

/** A class that is in use but has no capacity is reported as 200% used. */
function utilizationOf(usage: Usage | undefined): number | null {
  if (!usage?.capacity) return usage?.used ? 2 : null;
  return Math.round((ROUNDING_STEPS * usage.used) / usage.capacity) / ROUNDING_STEPS;
}
