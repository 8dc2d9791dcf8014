import {
  HOST_STATES,
  type HostState,
  hostStateOf,
  type MachineConflictDocument,
  type StatusDocument,
  type Usage,
} from '@berth/api';
import type { Steps } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import type { Provider } from '../model/provider.ts';
import { type Host, isOverCapacity } from '../model/tree.ts';
import { conflictDocuments } from './machine-conflicts.ts';
import { classesOf } from './provider.ts';

const MAX_BROKEN_EXAMPLES = 5;

export function brokenGroupsOf({ groups }: Fleet): StatusDocument['brokenGroups'] {
  const rules = groups.brokenRules();
  const soft = rules.filter((rule) => rule.soft).length;
  const examples = rules.slice(0, MAX_BROKEN_EXAMPLES).map((rule) => groups.tally(rule).describe());
  return { hard: rules.length - soft, soft, examples };
}

export interface FleetTotals {
  readonly hosts: Record<HostState, number>;
  /** A moving instance counts twice. */
  readonly instances: number;
  readonly classes: ReadonlyMap<string, ClassUsage>;
  readonly conflicts: readonly MachineConflictDocument[];
}

type ClassUsage = { -readonly [Key in keyof Usage]: number } & { providers: number };

/** The fleet may change between the steps. Each host is then counted as it was at some moment. */
export function* fleetTotals(fleet: Fleet): Steps<FleetTotals> {
  const hosts = Object.fromEntries(HOST_STATES.map((state) => [state, 0])) as Record<HostState, number>;
  const classes = new Map<string, ClassUsage>();
  const conflicts: MachineConflictDocument[] = [];
  let instances = 0;
  yield* fleet.refreshInSteps();
  for (const trees of [fleet.hosts, fleet.pools]) {
    for (const tree of trees.values()) {
      if (!tree.report.shared) hosts[stateOfHost(tree)]++;
      instances += tree.root.occupants;
      conflicts.push(...(conflictDocuments(tree.root.condition) ?? []));
      usageByClass(tree.providers, classes);
      yield;
    }
  }
  return { hosts, instances, classes, conflicts };
}

/** Counts how often each name occurs, and sorts the most frequent first. */
export function countByFrequency(names: Iterable<string>): Array<[name: string, count: number]> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1));
}

export function stateOfHost(host: Host): HostState {
  const { status = 'enabled', down = false } = host.root.condition;
  return hostStateOf({
    status,
    down,
    available: !host.root.unavailableReason,
    overCapacity: isOverCapacity(host),
  });
}

/** Sums the capacity and usage of the providers, by resource class. */
export function usageByClass(
  providers: Iterable<Provider>,
  usages = new Map<string, ClassUsage>(),
): Map<string, ClassUsage> {
  for (const provider of providers) {
    for (const resourceClass of classesOf(provider)) {
      const usage = usages.get(resourceClass) ?? { capacity: 0, used: 0, providers: 0 };
      usage.providers += 1;
      usage.capacity += provider.supplies.get(resourceClass)?.capacity ?? 0;
      usage.used += provider.used.get(resourceClass) ?? 0;
      usages.set(resourceClass, usage);
    }
  }
  return usages;
}

/** Counts instances. A booking waits only once it is due, or has lost its room. */
export function queueTotals(
  fleet: Fleet,
  now = fleet.time,
): { waiting: number; booked: number; longestWaitMs: number } {
  const totals = { waiting: 0, booked: 0, longestWaitMs: 0 };
  for (const { workload, instances, since, startAt, reservation } of fleet.waits()) {
    totals[startAt !== undefined && reservation ? 'booked' : 'waiting'] += instances.length;
    const bookedFrom = fleet.definitionOf(workload)?.startAt;
    const from = bookedFrom === undefined ? since : Math.max(since, Date.parse(bookedFrom));
    totals.longestWaitMs = Math.max(totals.longestWaitMs, now - from);
  }
  return totals;
}
