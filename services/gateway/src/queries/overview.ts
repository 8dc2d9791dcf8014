import { MAX_REBALANCES_LISTED, type MapDocument, type StatusDocument, type Usage } from '@berth/api';
import type { Steps } from '@berth/base';
import {
  brokenGroupsOf,
  byName,
  evacuationPauseOf,
  type Fleet,
  fleetTotals,
  type Host,
  queueTotals,
  rebalanceSummaryOf,
  stateOfHost,
  usageByClass,
} from '@berth/state';

/** Each host has a value for every class on the map, so only the most common classes are included. */
const MAX_MAPPED_CLASSES = 32;
/** Utilization is rounded to four decimals, which keeps the document small. */
const ROUNDING_STEPS = 10_000;
const HOSTS_PER_PIECE = 500;
const MAX_CONFLICTS_LISTED = 20;

export function* statusSummaryOf(fleet: Fleet): Steps<Omit<StatusDocument, 'cell' | 'sequence' | 'time'>> {
  const totals = yield* fleetTotals(fleet);
  const queue = queueTotals(fleet);
  const rebalances = fleet.rebalances.active.slice(-MAX_REBALANCES_LISTED);
  return {
    hosts: { total: fleet.hosts.size, ...totals.hosts },
    evacuationPaused: evacuationPauseOf(fleet),
    conflicts: totals.conflicts.length > 0 ? totals.conflicts.slice(0, MAX_CONFLICTS_LISTED) : undefined,
    moreConflicts: totals.conflicts.slice(MAX_CONFLICTS_LISTED).length || undefined,
    pools: fleet.pools.size,
    aggregates: fleet.aggregates.size,
    workloads: fleet.workloadCount,
    instances: fleet.instanceCount,
    waiting: queue.waiting,
    booked: queue.booked || undefined,
    moving: fleet.irregularInstances().filter(({ move }) => move).length,
    rebalances: rebalances.length > 0 ? rebalances.map((each) => rebalanceSummaryOf(each, fleet)) : undefined,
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

/** The dashboard's map, as pieces of its JSON. Its classes are sorted from the most common to the least. */
export function* fleetMapJson(fleet: Fleet, sequence: number): Steps<Buffer[]> {
  const hostsByClass = new Map<string, number>();
  const keys = new Set<string>();
  for (const { providers, topology } of fleet.hosts.values()) {
    for (const key of topology.keys()) keys.add(key);
    for (const name of usageByClass(providers).keys()) hostsByClass.set(name, (hostsByClass.get(name) ?? 0) + 1);
    yield;
  }
  const classes = [...hostsByClass]
    .sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1))
    .slice(0, MAX_MAPPED_CLASSES)
    .map(([resourceClass]) => resourceClass);
  const levels = fleet.policy.topologyLevels.filter((level) => keys.has(level)).reverse();
  const entryOf = (host: Host): MapDocument['hosts'][number] => {
    const usages = usageByClass(host.providers);
    return {
      provider: host.name,
      zone: host.topology.get('zone'),
      rack: host.topology.get('rack'),
      domains: levels.map((level) => host.topology.get(level) ?? null),
      state: stateOfHost(host),
      instances: host.root.occupants,
      use: classes.map((resourceClass) => utilizationOf(usages.get(resourceClass))),
    };
  };
  const hosts = [...fleet.hosts.values()].sort(byName);
  const pieces = [Buffer.from(`${JSON.stringify({ sequence, levels, classes }).slice(0, -1)},"hosts":[`)];
  for (let first = 0; first < hosts.length; first += HOSTS_PER_PIECE) {
    yield;
    const entries = JSON.stringify(hosts.slice(first, first + HOSTS_PER_PIECE).map(entryOf)).slice(1, -1);
    pieces.push(Buffer.from(first === 0 ? entries : `,${entries}`));
  }
  return [...pieces, Buffer.from(']}')];
}

/** A class that is in use but has no capacity is reported as 200% used. */
function utilizationOf(usage: Usage | undefined): number | null {
  if (!usage?.capacity) return usage?.used ? 2 : null;
  return Math.round((ROUNDING_STEPS * usage.used) / usage.capacity) / ROUNDING_STEPS;
}
