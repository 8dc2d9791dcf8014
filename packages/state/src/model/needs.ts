import { type Definition, type Part, priorityOf, type Selector } from '@berth/api';
import type { PoolShares } from '../formats/entities.ts';
import { type GroupMembership, membershipsOf } from './groups.ts';
import { demandsBesides } from './pool-shares.ts';
import type { Provider } from './provider.ts';
import { type QueueRank, rankOfNewRequest } from './queue-rank.ts';

/**
 * One class of `resources`, or one part. It has `count` units, and a different provider supplies all of `amounts` for
 * each. So 4 VCPU are one unit, and a part with 2 GPUs has two.
 */
export interface Demand {
  readonly index: number;
  /** The part's name, or else its position as `parts[N]`. Undefined for a class of `resources`. */
  readonly part: string | undefined;
  readonly amounts: ReadonlyArray<readonly [resourceClass: string, amount: number]>;
  readonly count: number;
  readonly capabilities: Selector | undefined;
  readonly prefer: readonly string[];
  /** Providers that must not supply it, such as a pool where the instance keeps another unit of the same part. */
  readonly avoids?: readonly string[];
}

/** Hosts are hashed to the partitions of `requests`. A scheduler's shard is the hosts of its own partitions. */
export interface Shard {
  readonly partitions: readonly number[];
  readonly partitionCount: number;
}

/** What affects a placement apart from the workload's definition. Every field is optional. */
export interface NeedsOptions {
  /** Its key. */
  readonly workload?: string;
  readonly rank?: QueueRank;
  /** Set while it is being booked for a later time. */
  readonly startAt?: number;
  /** When it would end, if it has a duration. */
  readonly endsAt?: number;
  /** Whether it could be evicted from room that it is lent. */
  readonly isEvictable?: boolean;
  /** Set for a wait that a preemption began, if tenants are set. */
  readonly wasPreempted?: boolean;
  /** These three are set by Berth, for a move, after failed starts or for a reservation. */
  readonly sourceHost?: string;
  readonly excludedHosts?: readonly string[];
  readonly targetHosts?: readonly string[];
  /** The pool shares that the instance already has. `demands` and `totals` leave out what they supply. */
  readonly shares?: PoolShares;
  /** Set while other schedulers may compete for the same hosts. */
  readonly shard?: Shard;
  /** Stands in for the usage and the reservations, in a search on the fleet as it would be after a loss. */
  readonly usageOf?: (provider: Provider, resourceClass: string) => number;
}

/**
 * What one instance needs, compiled from its workload's `Definition` into the form that constraints and costs read. It
 * lists `Demand`s, and the engine chooses a provider for each unit of each demand, which gives a `Pick`.
 */
export interface Needs extends NeedsOptions {
  readonly definition: Definition;
  readonly rank: QueueRank;
  /** The classes of `resources`, sorted by name, and then the parts. */
  readonly demands: readonly Demand[];
  /** The instance's total amount of each class. */
  readonly totals: ReadonlyMap<string, number>;
  /** The demands in each list of `sameSubtree`. */
  readonly subtrees: ReadonlyArray<readonly Demand[]>;
  readonly memberships: readonly GroupMembership[];
  /**
   * Set if other members of a soft affinity group are about to be placed: how many such instances they all amount to.
   */
  readonly groupSize?: number;
  /** The caller's `hosts.only` and `hosts.except`. */
  readonly onlyHosts: ReadonlySet<string> | undefined;
  readonly exceptHosts: ReadonlySet<string> | undefined;
}

export function isHardAffinity({ policy, soft }: GroupMembership): boolean {
  return policy === 'affinity' && !soft;
}

export function isSoftAffinity({ policy, soft }: GroupMembership): boolean {
  return policy === 'affinity' && soft;
}

export function hardAffinitiesOf(definition: Definition): GroupMembership[] {
  return membershipsOf(definition).filter(isHardAffinity);
}

export function needsOf(definition: Definition, options: NeedsOptions = {}): Needs {
  const {
    workload,
    rank = rankOfNewRequest(priorityOf(definition)),
    startAt,
    endsAt,
    isEvictable,
    wasPreempted,
    sourceHost,
    excludedHosts,
    targetHosts,
    shares,
    shard,
    usageOf,
  } = options;
  const { resources = {}, parts = [], sameSubtree = [], hosts } = definition;
  const all: Demand[] = amountsOf(resources).map((amount, index) => ({
    index,
    part: undefined,
    amounts: [amount],
    count: 1,
    capabilities: undefined,
    prefer: [],
  }));
  const firstPart = all.length;
  all.push(...parts.map((part, position) => demandOf(part, position, firstPart + position)));
  const demands = shares ? demandsBesides(shares, all, definition.isolate) : all;

  const totals = new Map<string, number>();
  for (const { amounts, count } of demands) {
    for (const [resourceClass, amount] of amounts) {
      totals.set(resourceClass, (totals.get(resourceClass) ?? 0) + amount * count);
    }
  }
  const named = (name: string): Demand[] => demands.filter(({ part }) => part === name);
  return {
    definition,
    workload,
    rank,
    startAt,
    endsAt,
    isEvictable,
    wasPreempted,
    sourceHost,
    excludedHosts,
    targetHosts,
    shares,
    shard,
    usageOf,
    demands,
    totals,
    subtrees: sameSubtree.map((names) => names.flatMap(named)).filter(({ length }) => length > 0),
    memberships: membershipsOf(definition),
    onlyHosts: hosts?.only && new Set(hosts.only),
    exceptHosts: hosts?.except && new Set(hosts.except),
  };
}

function demandOf({ name, resources = {}, count = 1, capabilities }: Part, position: number, index: number): Demand {
  const prefer = capabilities?.prefer ?? [];
  return {
    index,
    part: name ?? `parts[${position}]`,
    amounts: amountsOf(resources),
    count,
    capabilities,
    prefer,
  };
}

function amountsOf(resources: Readonly<Record<string, number>>): Array<[string, number]> {
  return Object.keys(resources)
    .sort()
    .map((resourceClass) => [resourceClass, resources[resourceClass] as number]);
}
