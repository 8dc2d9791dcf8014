import { priorityOf } from '@berth/api';
import { sumOf } from '@berth/base';
import {
  allocatedAmount,
  byNewest,
  definitionOfInstance,
  domainOf,
  type Fleet,
  freeCapacity,
  type GroupMembership,
  type Host,
  type InstanceEntity,
  mayEvict,
  type Needs,
  occupantsOf,
  type Provider,
} from '@berth/state';
import type { PlacementContext } from '../scoring/candidates.ts';

/** This many of a pool's newest and of its largest users are candidates, and more only if they free too little. */
const POOL_USERS_CONSIDERED = 32;

/** Which instances may be victims. */
export interface VictimCriteria {
  /** Victims with this priority or a lower one count as equally cheap. */
  readonly priorityFloor: number;
  /** For a reservation, any instance qualifies: it is only waited for, not evicted. */
  readonly anyPriority?: true;
}

/** An instance whose eviction might help the request fit. */
export interface VictimCandidate {
  readonly instance: InstanceEntity;
  readonly priority: number;
}

export function victimCandidatesAmong(
  instances: Iterable<InstanceEntity>,
  criteria: VictimCriteria,
  needs: Needs,
  fleet: Fleet,
): VictimCandidate[] {
  const candidates: VictimCandidate[] = [];
  for (const instance of instances) {
    if (criteria.anyPriority) candidates.push({ instance, priority: 0 });
    else if (mayEvict(needs, instance, fleet)) {
      const priority = priorityOf(definitionOfInstance(instance, fleet));
      candidates.push({ instance, priority: Math.max(criteria.priorityFloor, priority) });
    }
  }
  return candidates;
}

/** Lists a host's victim candidates: its own instances, the users of its full pools, and blocking group members. */
export class VictimFinder {
  readonly #context: PlacementContext;
  readonly #criteria: VictimCriteria;
  readonly #poolUsers = new Map<Provider, VictimCandidate[]>();
  readonly #members = new Map<GroupMembership, VictimCandidate[]>();
  /** The hard groups that have no member to evict. */
  readonly #fixed: GroupMembership[] = [];

  constructor(context: PlacementContext, criteria: VictimCriteria, count: number) {
    const { needs, fleet } = context;
    this.#context = context;
    this.#criteria = criteria;
    for (const { root } of fleet.pools.values()) {
      const users = this.#usersWorthEvicting(root, count);
      if (users.length > 0) this.#poolUsers.set(root, users);
    }
    for (const membership of needs.memberships) {
      if (membership.soft) continue;
      const members = this.#candidatesAmong(fleet.groups.instances(membership));
      if (members.length === 0) this.#fixed.push(membership);
      else if (membership.level !== 'host' || membership.policy === 'affinity') this.#members.set(membership, members);
    }
  }

  /** Whether evicting an instance on one host could make the request fit on another. */
  get hasRemoteVictims(): boolean {
    return this.#poolUsers.size + this.#members.size > 0;
  }

  /** Whether a group forbids the host, whatever is evicted. */
  isForbidden(host: Host): boolean {
    const { needs, fleet } = this.#context;
    return this.#fixed.some((group) => fleet.groups.violations(group, host, needs.sourceHost !== undefined) > 0);
  }

  /** An affinity group that has a domain, and keeps it whatever is evicted. */
  get anchoredGroup(): GroupMembership | undefined {
    return this.#fixed.find(
      (group) => group.policy === 'affinity' && this.#context.fleet.groups.domains(group).size > 0,
    );
  }

  candidatesFor(host: Host): VictimCandidate[] {
    const all = [
      ...this.#candidatesAmong(host.root.instances),
      ...host.pools.flatMap((pool) => this.#poolUsers.get(pool) ?? []),
      ...[...this.#members].flatMap(([membership, members]) =>
        members.filter(({ instance }) => this.#blocks(instance, membership, host)),
      ),
    ];
    return [...new Map(all.map((candidate) => [candidate.instance, candidate])).values()];
  }

  #blocks(member: InstanceEntity, { level, policy }: GroupMembership, host: Host): boolean {
    return occupantsOf(member).some((occupant) => {
      const memberHost = this.#context.fleet.hosts.get(occupant.host);
      const isInSameDomain = memberHost !== undefined && domainOf(memberHost, level) === domainOf(host, level);
      return isInSameDomain !== (policy === 'affinity');
    });
  }

  /** At each priority: the newest users, and enough of the largest users to cover what the pool lacks. */
  #usersWorthEvicting(pool: Provider, count: number): VictimCandidate[] {
    const { needs } = this.#context;
    return [...needs.totals].flatMap(([resourceClass, amount]) => {
      const lack = amount * count - freeCapacity(pool, resourceClass, needs);
      if (lack <= 0 || !pool.supplies.has(resourceClass)) return [];
      const amountUsed = ({ instance }: VictimCandidate): number =>
        sumOf(occupantsOf(instance), ({ allocations }) => allocatedAmount(allocations, pool.name, resourceClass));
      const newest = this.#candidatesAmong(pool.instances)
        .filter((user) => amountUsed(user) > 0)
        .sort((a, b) => byNewest(a.instance, b.instance));
      const largest = newest.toSorted((a, b) => amountUsed(b) - amountUsed(a));
      const always = (): number => Number.POSITIVE_INFINITY;
      return [...firstPerPriority(newest, always, 0), ...firstPerPriority(largest, amountUsed, lack)];
    });
  }

  #candidatesAmong(instances: Iterable<InstanceEntity>): VictimCandidate[] {
    return victimCandidatesAmong(instances, this.#criteria, this.#context.needs, this.#context.fleet);
  }
}

/** Keeps the first few candidates at each priority, and further ones until their sizes add up to `target`. */
function firstPerPriority(
  candidates: readonly VictimCandidate[],
  sizeOf: (candidate: VictimCandidate) => number,
  target: number,
): VictimCandidate[] {
  const taken = new Map<number, { count: number; size: number }>();
  return candidates.filter((candidate) => {
    const { count, size } = taken.get(candidate.priority) ?? { count: 0, size: 0 };
    taken.set(candidate.priority, { count: count + 1, size: size + sizeOf(candidate) });
    return count < POOL_USERS_CONSIDERED || size < target;
  });
}
