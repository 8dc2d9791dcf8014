import {
  type Allocations,
  type Definition,
  definitionOf,
  LIMITS,
  type Reason,
  type RequestOf,
  requestsResources,
  unitsOf,
} from '@berth/api';
import type { Fleet, Workload } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity, PoolShares, WaitEntity } from '../formats/entities.ts';
import {
  type AllocationEntry,
  allocatedAmount,
  allocationEntries,
  allocationsFrom,
  subtractAllocations,
} from '../model/allocations.ts';
import { type Needs, needsOf } from '../model/needs.ts';
import { byInstanceNumber, type Consumer } from '../model/occupants.ts';
import { ifSharesClass } from '../model/picks.ts';
import { partSharesOf } from '../model/pool-shares.ts';
import type { Provider } from '../model/provider.ts';
import { freeCapacity, isValidAmount, maxAllocation } from '../model/supply.ts';
import { type Host, reachableProviders } from '../model/tree.ts';
import { type Arrangement, tasksFit } from './arrangement.ts';
import { assumeEvictions, definitionOfInstance } from './eviction.ts';
import { checkCanHandOver, checkNotMoving } from './move.ts';
import { keptSharesOf, moveTaskOf, type PlacedTask, type Task } from './tasks.ts';

export interface ResizePlan {
  readonly definition: Definition;
  /** The instances that fit on their current hosts, with their new allocations. */
  readonly resizedInPlace: readonly InstanceEntity[];
  /** The workload's waits, with their pool shares resized. */
  readonly waits: readonly WaitEntity[];
  readonly toMove: readonly Task[];
}

/**
 * Needs no search, so the scheduler and placement-state each compute it. The instances in `mustMove` move even if they
 * would fit in place. What changes in place, or in a pool, stays in `tentative`.
 */
export function planResize(
  request: RequestOf<'resize'>,
  workload: Workload,
  tentative: TentativeChanges,
  mustMove: ReadonlySet<number> = new Set(),
): ResizePlan | { readonly reason: Reason } {
  const { fleet } = tentative;
  const { instances, waits } = workload;
  const definition = resizedDefinitionOf(request, workload);
  const placed = [...instances.values()].sort(byInstanceNumber);
  const needs = needsOf(definition);
  const plan = { definition, resizedInPlace: [] as InstanceEntity[], waits: [] as WaitEntity[], toMove: [] as Task[] };
  for (const instance of placed) {
    const resized = mustMove.has(instance.instance) ? undefined : resizeInPlace(instance, needs, fleet);
    if (resized) {
      tentative.remove([instance]);
      tentative.add(resized, needs.memberships);
      plan.resizedInPlace.push(resized);
      continue;
    }
    const shares = resizeShares(instance, needs, tentative);
    if (shares && 'reason' in shares) return shares;
    const noHandover = checkCanHandOver([instance], fleet);
    if (noHandover) return { reason: noHandover };
    plan.toMove.push(moveTaskOf(instance, fleet, { shares }, definition));
  }
  for (const wait of waits.values()) {
    const shares = resizeShares(wait, needs, tentative);
    if (shares && 'reason' in shares) return shares;
    plan.waits.push({ ...wait, shares, size: undefined });
  }
  return plan;
}

export function resizedDefinitionOf({ resources }: RequestOf<'resize'>, { entity }: Workload): Definition {
  return definitionOf({ ...entity.definition, resources });
}

/**
 * Counts the resize in `tentative`, apart from its moves. `moves` may also have members of its groups that go along.
 * Returns undefined unless everything fits now.
 */
function checkedResize(
  request: RequestOf<'resize'>,
  workload: Workload,
  moves: readonly PlacedTask[],
  tentative: TentativeChanges,
): ResizePlan | undefined {
  const own = moves.filter(({ needs }) => needs.workload === request.workload);
  const plan = planResize(request, workload, tentative, new Set(own.flatMap(({ instances }) => instances)));
  return !('reason' in plan) && plan.toMove.length === own.length && tasksFit(moves, tentative.fleet)
    ? plan
    : undefined;
}

/**
 * Counts the evictions, and the resize apart from its moves, as the ledger will. Returns undefined if it doesn't fit.
 */
export function assumeResize(
  request: RequestOf<'resize'>,
  workload: Workload,
  { tasks, victims }: Arrangement,
  tentative: TentativeChanges,
): ResizePlan | undefined {
  assumeEvictions(victims, () => resizeFits(request, workload, tasks, tentative.fleet), tentative);
  return checkedResize(request, workload, tasks, tentative);
}

export function resizeFits(
  request: RequestOf<'resize'>,
  workload: Workload,
  moves: readonly PlacedTask[],
  fleet: Fleet,
): boolean {
  return TentativeChanges.whatIfUntracked(
    fleet,
    (tentative) => checkedResize(request, workload, moves, tentative) !== undefined,
  );
}

/** The reason to refuse a resize regardless of capacity, if there is one. */
export function checkResizable(request: RequestOf<'resize'>, workload: Workload): Reason | undefined {
  return (
    checkDefinitionSize(resizedDefinitionOf(request, workload)) ?? checkNotMoving([...workload.instances.values()])
  );
}

function checkDefinitionSize(definition: Definition): Reason | undefined {
  if (!requestsResources(definition))
    return { code: 'invalid', message: 'resources: the workload has no parts, so give it an amount above 0' };
  if (unitsOf(definition) <= LIMITS.units) return undefined;
  return { code: 'too-large', message: `with its parts, an instance would have over ${LIMITS.units} units` };
}

/** What `resources` asked for can be resized. Parts keep their devices, and any other allocation is kept too. */
function splitAllocations(
  consumer: Consumer,
  place: PoolShares,
  fleet: Fleet,
): { kept: Allocations; resizable: AllocationEntry[] } {
  const before = consumer.size ?? definitionOfInstance(consumer, fleet).resources;
  const kept = partSharesOf(place, (resourceClass) => resourceClass in (before ?? {}));
  return { kept, resizable: allocationEntries(subtractAllocations(place.allocations, kept)) };
}

/** The pool shares of a consumer that doesn't stay on a host. They hold its data, so they grow where they are. */
export function resizeShares(
  consumer: Consumer,
  needs: Needs,
  tentative: TentativeChanges,
): PoolShares | undefined | { readonly reason: Reason } {
  const { fleet } = tentative;
  const shares = consumer.type === 'wait' ? consumer.shares : keptSharesOf(consumer, fleet);
  if (!shares) return undefined;
  const { resources = {} } = needs.definition;
  const { kept, resizable } = splitAllocations(consumer, shares, fleet);
  const entries = allocationEntries(kept);
  for (const [resourceClass, amount] of Object.entries(resources)) {
    const [pool] = resizable.find((entry) => entry[1] === resourceClass) ?? [];
    if (pool === undefined) continue;
    if (!canResizeTo([pool, resourceClass, amount], kept, shares, needs, fleet)) {
      const message = `its data is in pool ${pool}, which can't give it ${amount} ${resourceClass}`;
      return { reason: { code: 'no-capacity', message } };
    }
    entries.push([pool, resourceClass, amount]);
  }
  const allocations = allocationsFrom(entries);
  tentative.hold(subtractAllocations(allocations, shares.allocations));
  return entries.length > 0 ? { allocations, forParts: ifSharesClass(resources, kept) } : undefined;
}

/** The instance with the size of `needs` on its current host, if that has room for the difference. */
export function resizeInPlace(instance: InstanceEntity, needs: Needs, fleet: Fleet): InstanceEntity | undefined {
  const host = fleet.hosts.get(instance.host);
  if (!host) return undefined;
  const { resources = {} } = needs.definition;
  const { kept, resizable } = splitAllocations(instance, instance, fleet);
  const entries = allocationEntries(kept);
  for (const [resourceClass, amount] of Object.entries(resources)) {
    const current = resizable.filter((entry) => entry[1] === resourceClass);
    if (current.reduce((sum, entry) => sum + entry[2], 0) === amount) {
      entries.push(...current);
      continue;
    }
    const supplier = candidateSuppliers(current, host, fleet).find(({ name }) =>
      canResizeTo([name, resourceClass, amount], kept, instance, needs, fleet),
    );
    if (!supplier) return undefined;
    entries.push([supplier.name, resourceClass, amount]);
  }
  const { size: _, reservation: __, ...rest } = instance;
  return { ...rest, allocations: allocationsFrom(entries), forParts: ifSharesClass(resources, kept) };
}

/** The current supplier comes first. A class may change provider within the host, but never to or from a pool. */
function candidateSuppliers(current: readonly AllocationEntry[], host: Host, fleet: Fleet): readonly Provider[] {
  const currentSuppliers = current.flatMap(([name]) => fleet.provider(name) ?? []);
  if (currentSuppliers.length === 0) return reachableProviders(host);
  return currentSuppliers.some(({ root }) => root !== host.root)
    ? currentSuppliers
    : [...currentSuppliers, ...host.providers];
}

/** An allocation may always shrink, even on a provider that is over capacity or unavailable. */
function canResizeTo(
  [name, resourceClass, amount]: AllocationEntry,
  kept: Allocations,
  current: PoolShares & { readonly host?: string },
  needs: Needs,
  fleet: Fleet,
): boolean {
  const provider = fleet.provider(name);
  const supply = provider?.supplies.get(resourceClass);
  if (!provider || (supply && !isValidAmount(supply, amount))) return false;
  const total = amount + allocatedAmount(kept, name, resourceClass);
  const growth = total - allocatedAmount(current.allocations, name, resourceClass);
  if (growth <= 0) return true;
  return (
    (provider.unavailableReason ?? fleet.provider(current.host ?? name)?.unavailableReason) === undefined &&
    growth <= freeCapacity(provider, resourceClass, needs) &&
    total <= maxAllocation(provider, resourceClass)
  );
}
