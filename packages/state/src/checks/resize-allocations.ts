// The allocations that an instance, or the pool shares of one that leaves its host, have after a resize.
import type { Reason } from '@berth/api';
import { sumOf } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity, PoolShares } from '../formats/entities.ts';
import {
  type AllocationEntry,
  allocatedAmount,
  allocationEntries,
  allocationsFrom,
  subtractAllocations,
} from '../model/allocations.ts';
import type { Needs } from '../model/needs.ts';
import { type ClassAmount, divideAmongNodes, numaNodesOf } from '../model/numa.ts';
import type { Consumer } from '../model/occupants.ts';
import { ifSharesClass } from '../model/picks.ts';
import { partSharesOf } from '../model/pool-shares.ts';
import type { Provider } from '../model/provider.ts';
import { freeCapacity, isValidAmount, maxAllocation } from '../model/supply.ts';
import { type Host, reachableProviders } from '../model/tree.ts';
import { definitionOfInstance } from './eviction.ts';
import { keptSharesOf } from './tasks.ts';

/** The pool shares of a consumer that doesn't stay on a host. They hold its data, so they grow where they are. */
export function resizeShares(
  consumer: Consumer,
  needs: Needs,
  tentative: TentativeChanges,
): PoolShares | undefined | { readonly reason: Reason } {
  const { fleet } = tentative;
  const shares = consumer.type === 'wait' ? consumer.shares : keptSharesOf(consumer, fleet);
  if (!shares) return undefined;
  const resized = Resizer.run(consumer, shares, needs, fleet, (resizer) => {
    for (const [resourceClass, amount] of resizer.wanted) {
      const [pool] = resizer.suppliersOf(resourceClass);
      if (!pool || resizer.takeFromFirst([pool], [resourceClass, amount])) continue;
      const message = `its data is in pool ${pool.name}, which can't give it ${amount} ${resourceClass}`;
      return { reason: { code: 'no-capacity', message } as const };
    }
    return resizer.result;
  });
  if ('reason' in resized) return resized;
  tentative.hold(subtractAllocations(resized.allocations, shares.allocations));
  return Object.keys(resized.allocations).length > 0 ? resized : undefined;
}

/** The instance with the size of `needs` on its current host, if that has room for the difference. */
export function resizeInPlace(instance: InstanceEntity, needs: Needs, fleet: Fleet): InstanceEntity | undefined {
  const host = fleet.hosts.get(instance.host);
  if (!host) return undefined;
  const { size: _, reservation: __, ...rest } = instance;
  return Resizer.run(instance, instance, needs, fleet, (resizer) => {
    const onNodes = resizer.wanted.filter(([resourceClass]) => resizer.belongsOnNodes(resourceClass, host));
    const takeWhole = (wanted: ClassAmount): boolean =>
      resizer.keep([wanted]) || resizer.takeFromFirst(resizer.candidatesFor(wanted[0], host), wanted);
    const fits =
      resizer.wanted.every((wanted) => onNodes.includes(wanted) || takeWhole(wanted)) &&
      (resizer.keep(onNodes) || resizer.takeFromNodes(onNodes, host) || onNodes.every(takeWhole));
    return fits ? { ...rest, ...resizer.result } : undefined;
  });
}

/** Collects the new allocations, class by class. Parts keep their devices, and any other allocation is kept too. */
class Resizer {
  readonly wanted: readonly ClassAmount[];
  readonly #needs: Needs;
  readonly #fleet: Fleet;
  readonly #host: string | undefined;
  readonly #kept: PoolShares['allocations'];
  /** What `resources` had asked for. */
  readonly #resizable: PoolShares['allocations'];
  readonly #entries: AllocationEntry[];

  /** Runs `work` while what can be resized is free, wherever in the tree it was counted. */
  static run<Result>(
    consumer: Consumer,
    place: PoolShares & { readonly host?: string },
    needs: Needs,
    fleet: Fleet,
    work: (resizer: Resizer) => Result,
  ): Result {
    const before = consumer.size ?? definitionOfInstance(consumer, fleet).resources ?? {};
    const kept = partSharesOf(place, (resourceClass) => resourceClass in before);
    return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
      tentative.remove([consumer]);
      tentative.hold(kept);
      return work(new Resizer(needs, fleet, place, kept));
    });
  }

  private constructor(
    needs: Needs,
    fleet: Fleet,
    { host, allocations }: PoolShares & { readonly host?: string },
    kept: PoolShares['allocations'],
  ) {
    this.wanted = Object.entries(needs.definition.resources ?? {});
    this.#needs = needs;
    this.#fleet = fleet;
    this.#host = host;
    this.#kept = kept;
    this.#resizable = subtractAllocations(allocations, kept);
    this.#entries = allocationEntries(kept);
  }

  get result(): PoolShares {
    const { resources = {} } = this.#needs.definition;
    return { allocations: allocationsFrom(this.#entries), forParts: ifSharesClass(resources, this.#kept) };
  }

  suppliersOf(resourceClass: string): Provider[] {
    return this.#currentOf(resourceClass).flatMap(([name]) => this.#fleet.provider(name) ?? []);
  }

  /** Whether NUMA nodes have the class, and no other provider that still has it supplies the instance. */
  belongsOnNodes(resourceClass: string, { root, numaNodes }: Host): boolean {
    const hasClass = ({ supplies }: Provider): boolean => supplies.has(resourceClass);
    const yieldsToNodes = (each: Provider): boolean =>
      each.numaNode === each || (each.root === root && !hasClass(each));
    return numaNodes.some(hasClass) && this.suppliersOf(resourceClass).every(yieldsToNodes);
  }

  /** Its own hardware comes first. A class may change provider within the host, but never to or from a pool. */
  candidatesFor(resourceClass: string, host: Host): readonly Provider[] {
    const current = this.suppliersOf(resourceClass);
    if (current.some(({ root }) => root !== host.root)) return current;
    const others = this.#ownNodesFirst(current.length === 0 ? reachableProviders(host) : host.providers);
    return [...current, ...this.#successorsOf(allocationEntries(this.#resizable)), ...others];
  }

  /** Leaves these classes as they are, if none of their amounts changes. */
  keep(amounts: readonly ClassAmount[]): boolean {
    if (amounts.some(([resourceClass, amount]) => amount !== this.#amountOf(resourceClass))) return false;
    this.#entries.push(...amounts.flatMap(([resourceClass]) => this.#currentOf(resourceClass)));
    return true;
  }

  takeFromFirst(candidates: readonly Provider[], [resourceClass, amount]: ClassAmount): boolean {
    const supplier = candidates.find((provider) => {
      const supply = provider.supplies.get(resourceClass);
      return (!supply || isValidAmount(supply, amount)) && amount <= this.#roomOn(provider, resourceClass);
    });
    if (supplier) this.#entries.push([supplier.name, resourceClass, amount]);
    return supplier !== undefined;
  }

  takeFromNodes(amounts: readonly ClassAmount[], { numaNodes }: Host): boolean {
    const withDevices = this.#nodesOf(this.#entries);
    const shares = divideAmongNodes(amounts, this.#ownNodesFirst(numaNodes), withDevices, (node, resourceClass) =>
      this.#roomOn(node, resourceClass),
    );
    for (const { node, resourceClass, amount } of shares ?? []) this.#entries.push([node.name, resourceClass, amount]);
    return shares !== undefined;
  }

  /** A class that doesn't grow may keep what it has, even on a provider that is over capacity or unavailable. */
  #roomOn(provider: Provider, resourceClass: string): number {
    const { name, unavailableReason } = provider;
    const grows = (this.#needs.definition.resources?.[resourceClass] ?? 0) > this.#amountOf(resourceClass);
    const own = grows ? 0 : allocatedAmount(this.#resizable, name, resourceClass);
    if (unavailableReason ?? this.#fleet.provider(this.#host ?? name)?.unavailableReason) return own;
    if (provider.tree?.usage?.isFormer(provider, resourceClass)) return own;
    const allowed = maxAllocation(provider, resourceClass) - allocatedAmount(this.#kept, name, resourceClass);
    return Math.max(own, Math.min(freeCapacity(provider, resourceClass, this.#needs), allowed));
  }

  #ownNodesFirst(providers: readonly Provider[]): Provider[] {
    const nodes = this.#nodesOf([this.#kept, this.#resizable].flatMap(allocationEntries));
    const isElsewhere = ({ numaNode }: Provider): number => Number(numaNode !== undefined && !nodes.has(numaNode));
    return providers.toSorted((a, b) => isElsewhere(a) - isElsewhere(b));
  }

  #nodesOf(entries: readonly AllocationEntry[]): Set<Provider> {
    return numaNodesOf(entries.map((entry) => this.#successorsOf([entry])[0] ?? this.#fleet.provider(entry[0])));
  }

  #successorsOf(entries: readonly AllocationEntry[]): Provider[] {
    return entries.flatMap(([name, resourceClass]) => {
      const provider = this.#fleet.provider(name);
      return provider?.tree?.usage?.successorOf(provider, resourceClass) ?? [];
    });
  }

  #currentOf(resourceClass: string): AllocationEntry[] {
    return allocationEntries(this.#resizable).filter((entry) => entry[1] === resourceClass);
  }

  #amountOf(resourceClass: string): number {
    return sumOf(this.#currentOf(resourceClass), (entry) => entry[2]);
  }
}
