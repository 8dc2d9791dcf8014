// What another scheduler may allocate. It has no part in Berth's constraints, limits or queue.
import type { Allocations, CommandOf, Inventory } from '@berth/api';
import { getOrInsert } from '@berth/base';
import { needsIn } from '../checks/request-needs.ts';
import type { Fleet, Workload } from '../fleet/fleet.ts';
import { allocationEntries, allocationsFrom } from '../model/allocations.ts';
import { aggregatesAffecting, effectiveRatio } from '../model/effective-settings.ts';
import type { Needs } from '../model/needs.ts';
import { Provider } from '../model/provider.ts';
import { reservedAgainst } from '../model/reservations.ts';
import { type Supply, supplyOf } from '../model/supply.ts';
import type { ExternalProblem } from './problem.ts';

/** Its claims respect the room that is held against a new boot of the default priority, which can't be preempted. */
export function externalNeeds(fleet: Fleet): Needs {
  return needsIn(fleet, { preemptible: false }, 1);
}

/** OpenStack multiplies in binary floating point, where 100 × 1.15 admits 114. Its claims must get the same answer. */
export function externalCapacity({ total, reserved, allocationRatio }: Supply): number {
  return Math.min(Math.floor((total - reserved) * allocationRatio), Number.MAX_SAFE_INTEGER);
}

/** `needs` are the `externalNeeds`. The result is negative on a provider that is over capacity. */
export function externalRoom(provider: Provider, resourceClass: string, supply: Supply, needs: Needs): number {
  if (provider.condition.cleaning !== undefined) return 0;
  const used = provider.tree?.report.managedBy === undefined ? provider.counted : provider.used;
  return externalCapacity(supply) - (used.get(resourceClass) ?? 0) - reservedAgainst(provider, needs, resourceClass);
}

/** Unlike for Berth's own boots, the units hold under `limitCapacity: false` too. */
export function fitsUnits({ minUnit, maxUnit, stepSize }: Supply, amount: number): boolean {
  return amount >= minUnit && amount <= maxUnit && amount % stepSize === 0;
}

/** The allocations of all its instances together. */
export function allocationsOfWorkload(workload: Workload | undefined): Allocations {
  const instances = [...(workload?.instances.values() ?? [])];
  return allocationsFrom(instances.flatMap(({ allocations }) => allocationEntries(allocations)));
}

/**
 * Checks the new allocations against the new inventories. Use may stay or shrink on a provider that is over capacity,
 * and no class may be removed while it is in use.
 */
export function checkExternalAllocations(
  { providers = [], workloads = [], adopt }: CommandOf<'external.apply'>,
  fleet: Fleet,
): ExternalProblem | undefined {
  const inventories = new Map(providers.map(({ provider, inventory }) => [provider, inventory]));
  const growth = new Map<string, Map<string, number>>();
  const grow = (allocations: Allocations, sign: 1 | -1): void => {
    for (const [name, resourceClass, amount] of allocationEntries(allocations)) {
      const amounts = getOrInsert(growth, name, () => new Map());
      amounts.set(resourceClass, (amounts.get(resourceClass) ?? 0) + sign * amount);
    }
  };
  for (const { workload, allocations } of workloads) {
    grow(allocationsOfWorkload(fleet.workload(workload)), -1);
    grow(allocations, 1);
  }
  const needs = externalNeeds(fleet);
  for (const [name, resourceClass, amount] of workloads.flatMap(({ allocations }) => allocationEntries(allocations))) {
    const provider = fleet.provider(name) ?? new Provider(name);
    const added = growth.get(name)?.get(resourceClass) ?? 0;
    const subject = { provider: name, resourceClass };
    if (!Number.isSafeInteger(added + (provider.used.get(resourceClass) ?? 0))) return { kind: 'capacity', ...subject };
    if (adopt) continue;
    const supply = supplyAfter(provider, resourceClass, inventories.get(name), fleet);
    if (!supply) return { kind: 'no-inventory', ...subject };
    if (!fitsUnits(supply, amount)) return { kind: 'units', ...subject };
    if (added > Math.max(0, externalRoom(provider, resourceClass, supply, needs)))
      return { kind: 'capacity', ...subject };
  }
  for (const [provider, inventory] of inventories) {
    const { used, supplies } = fleet.provider(provider) ?? {};
    const isLost = (name: string): boolean =>
      !Object.hasOwn(inventory ?? {}, name) && (used?.get(name) ?? 0) + (growth.get(provider)?.get(name) ?? 0) > 0;
    const classes = inventory ? [...(supplies?.keys() ?? [])].filter(isLost) : [];
    if (classes.length > 0) return { kind: 'inventory-in-use', provider, classes };
  }
  return undefined;
}

/** A bare-metal node takes one instance, even with `adopt`, and whatever it has reported since that came. */
export function checkBareMetal(
  { workloads = [] }: CommandOf<'external.apply'>,
  fleet: Fleet,
): ExternalProblem | undefined {
  const users = new Map<Provider, Set<string>>();
  const stays = (name: string): boolean => !workloads.some(({ workload }) => workload === name);
  for (const { workload, allocations } of workloads)
    for (const [provider, resourceClass] of allocationEntries(allocations)) {
      const root = fleet.provider(provider)?.root;
      if (!root?.report?.baremetal && !root?.exclusive) continue;
      const present = (): Set<string> => new Set(Array.from(root.instances, (each) => each.workload).filter(stays));
      if (getOrInsert(users, root, present).add(workload).size > 1)
        return { kind: 'capacity', provider, resourceClass };
    }
  return undefined;
}

/** For a class that is being removed it is the present supply, so that the problem is that the class is in use. */
function supplyAfter(
  provider: Provider,
  resourceClass: string,
  inventory: Inventory | undefined,
  { policy }: Fleet,
): Supply | undefined {
  const record = inventory?.[resourceClass];
  if (!record) return provider.supplies.get(resourceClass);
  const aggregates = aggregatesAffecting(provider, provider.root ?? provider);
  return supplyOf(record, effectiveRatio(resourceClass, record, aggregates, policy).value, true);
}
