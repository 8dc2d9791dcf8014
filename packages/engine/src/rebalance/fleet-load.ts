import type { Balance } from '@berth/api';
import { getOrInsert, groupBy, type Steps } from '@berth/base';
import { allocationEntries, type Fleet, type Host, type InstanceEntity, type Place, totalsByClass } from '@berth/state';

/** What an instance uses of its host's tree, by class. Pools are left out, as a move doesn't change their usage. */
export type InstanceSize = ReadonlyArray<readonly [resourceClass: string, amount: number]>;

interface ClassUsage {
  capacity: number;
  used: number;
}

/** A host's load once the moves in progress and the moves planned so far have finished. */
export interface HostLoad {
  readonly host: Host;
  readonly usage: ReadonlyMap<string, ClassUsage>;
  instances: number;
}

/** The load of every host, and the two objectives of a rebalance: hosts in use and unevenness. */
export class FleetLoad {
  readonly #fleet: Fleet;
  readonly #byName = new Map<string, HostLoad>();
  /** Total capacity by class, over the hosts in `all`. */
  readonly #capacities = new Map<string, number>();
  hostsInUse = 0;

  private constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  static *measure(fleet: Fleet): Steps<FleetLoad> {
    const loads = new FleetLoad(fleet);
    const moving = groupBy(
      [...fleet.irregularInstances()].filter(({ move }) => move),
      ({ host }) => host,
    );
    for (const name of [...fleet.hosts.keys()].sort()) {
      const host = fleet.hosts.get(name);
      if (host) loads.#add(host, moving.get(name) ?? []);
      yield;
    }
    return loads;
  }

  #add(host: Host, leaving: readonly InstanceEntity[]): void {
    const { root } = host;
    if (root.occupants > 0) this.hostsInUse += 1;
    if (host.report.baremetal || (root.unavailableReason && root.occupants === 0)) return;
    const load = { host, usage: usageOf(host), instances: root.occupants };
    this.#byName.set(host.name, load);
    for (const instance of leaving) this.adjust(load, this.sizeOf(instance), -1);
    for (const [resourceClass, { capacity }] of load.usage)
      this.#capacities.set(resourceClass, capacity + (this.#capacities.get(resourceClass) ?? 0));
  }

  /** Sorted by name. Bare-metal hosts and empty unschedulable hosts are left out. */
  get all(): HostLoad[] {
    return [...this.#byName.values()];
  }

  of(host: string): HostLoad | undefined {
    return this.#byName.get(host);
  }

  get balance(): Balance {
    let [variance, weights] = [0, 0];
    const sums = new Map<string, { used: number; squares: number }>();
    for (const { usage } of this.#byName.values()) {
      for (const [resourceClass, { used, capacity }] of usage) {
        if (used === 0) continue;
        const sum = sums.get(resourceClass) ?? { used: 0, squares: 0 };
        sums.set(resourceClass, { used: sum.used + used, squares: sum.squares + used ** 2 / capacity });
      }
    }
    for (const [resourceClass, { used, squares }] of sums) {
      const capacity = this.#capacities.get(resourceClass) ?? 1;
      variance += this.#weightOf(resourceClass) * (squares - used ** 2 / capacity);
      weights += this.#weightOf(resourceClass) * capacity;
    }
    const unevenness = Math.sqrt(Math.max(0, variance) / (weights || 1));
    return { hostsInUse: this.hostsInUse, unevenness: Number(unevenness.toFixed(6)) };
  }

  sizeOf({ allocations }: Place): InstanceSize {
    const own = allocationEntries(allocations).filter(([provider]) => !this.#fleet.pools.has(provider));
    return Object.entries(totalsByClass(own)).sort();
  }

  adjust(load: HostLoad, size: InstanceSize, step: 1 | -1): void {
    for (const [resourceClass, amount] of size) {
      const entry = load.usage.get(resourceClass);
      if (entry) entry.used += step * amount;
    }
    load.instances += step;
    if (load.instances === (step > 0 ? 1 : 0)) this.hostsInUse += step;
  }

  /** How much adding (`step` 1) or removing (`step` -1) one instance changes the variance of utilization. */
  varianceChange({ usage }: HostLoad, size: InstanceSize, step: 1 | -1): number {
    let change = 0;
    for (const [resourceClass, amount] of size) {
      const entry = usage.get(resourceClass);
      if (entry) change += (this.#weightOf(resourceClass) * amount * (amount + 2 * step * entry.used)) / entry.capacity;
    }
    return change;
  }

  /** The size as a fraction of the fleet's capacity, as a weighted sum over its classes. */
  normalizedSizeOf(size: InstanceSize): number {
    return size.reduce((sum, [resourceClass, amount]) => sum + this.#weightOf(resourceClass) * amount, 0);
  }

  #weightOf(resourceClass: string): number {
    return (this.#fleet.policy.resourceWeights[resourceClass] ?? 1) / (this.#capacities.get(resourceClass) ?? 1);
  }
}

/** The mean utilization over the host's resource classes. */
export function utilizationOf({ usage }: HostLoad): number {
  let sum = 0;
  for (const { used, capacity } of usage.values()) sum += used / capacity;
  return sum / (usage.size || 1);
}

function usageOf({ providers }: Host): Map<string, ClassUsage> {
  const usage = new Map<string, ClassUsage>();
  for (const { supplies, counted } of providers) {
    for (const [resourceClass, { capacity }] of supplies) {
      if (capacity === 0) continue;
      const entry = getOrInsert(usage, resourceClass, () => ({ capacity: 0, used: 0 }));
      entry.capacity += capacity;
      entry.used += counted.get(resourceClass) ?? 0;
    }
  }
  return usage;
}
