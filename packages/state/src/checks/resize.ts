import {
  type Allocations,
  type Definition,
  definitionOf,
  LIMITS,
  type Reason,
  type RequestOf,
  type Resources,
  requestsResources,
  unitsOf,
} from '@berth/api';
import type { Fleet, Workload } from '../fleet/fleet.ts';
import type { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import {
  type AllocationEntry,
  allocatedAmount,
  allocationEntries,
  allocationsFrom,
  subtractAllocations,
} from '../model/allocations.ts';
import { type Needs, needsOf } from '../model/needs.ts';
import { byInstanceNumber } from '../model/occupants.ts';
import { ifSharesClass } from '../model/picks.ts';
import type { Provider } from '../model/provider.ts';
import { freeCapacity, isValidAmount, maxAllocation } from '../model/supply.ts';
import { type Host, reachableProviders } from '../model/tree.ts';
import { checkNotMoving } from './move.ts';

export interface ResizePlan {
  readonly definition: Definition;
  /** The instances that fit on their current hosts, with their new allocations. */
  readonly resizedInPlace: readonly InstanceEntity[];
  readonly toMove: readonly InstanceEntity[];
}

/** Needs no search, so the scheduler and placement-state each compute it. In-place resizes stay in `tentative`. */
export function planResize(
  { resources }: RequestOf<'resize'>,
  { entity, instances }: Workload,
  tentative: TentativeChanges,
): ResizePlan | { readonly reason: Reason } {
  const definition = definitionOf({ ...entity.definition, resources });
  const placed = [...instances.values()].sort(byInstanceNumber);
  const reason = checkDefinitionSize(definition) ?? checkNotMoving(placed);
  if (reason) return { reason };
  const needs = needsOf(definition);
  const resizedInPlace: InstanceEntity[] = [];
  const toMove: InstanceEntity[] = [];
  for (const instance of placed) {
    const resized = resizeInPlace(instance, instance.size ?? entity.definition.resources ?? {}, needs, tentative.fleet);
    if (resized) {
      tentative.remove([instance]);
      tentative.add(resized, needs.memberships);
      resizedInPlace.push(resized);
    } else {
      toMove.push(instance);
    }
  }
  return { definition, resizedInPlace, toMove };
}

function checkDefinitionSize(definition: Definition): Reason | undefined {
  if (!requestsResources(definition))
    return { code: 'invalid', message: 'resources: the workload has no parts, so give it an amount above 0' };
  if (unitsOf(definition) <= LIMITS.units) return undefined;
  return { code: 'too-large', message: `with its parts, an instance would have over ${LIMITS.units} units` };
}

/** Parts keep their devices. Any other allocation that the old `resources` did not ask for is kept too. */
function resizeInPlace(
  instance: InstanceEntity,
  before: Resources,
  needs: Needs,
  fleet: Fleet,
): InstanceEntity | undefined {
  const host = fleet.hosts.get(instance.host);
  if (!host) return undefined;
  const { resources = {} } = needs.definition;
  const kept =
    instance.forParts ??
    allocationsFrom(allocationEntries(instance.allocations).filter(([, resourceClass]) => !(resourceClass in before)));
  const resizable = allocationEntries(subtractAllocations(instance.allocations, kept));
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
  const { size: _, ...rest } = instance;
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
  instance: InstanceEntity,
  needs: Needs,
  fleet: Fleet,
): boolean {
  const provider = fleet.provider(name);
  const supply = provider?.supplies.get(resourceClass);
  if (!provider || (supply && !isValidAmount(supply, amount))) return false;
  const total = amount + allocatedAmount(kept, name, resourceClass);
  const growth = total - allocatedAmount(instance.allocations, name, resourceClass);
  if (growth <= 0) return true;
  return (
    (provider.unavailableReason ?? fleet.provider(instance.host)?.unavailableReason) === undefined &&
    growth <= freeCapacity(provider, resourceClass, needs) &&
    total <= maxAllocation(provider, resourceClass)
  );
}
