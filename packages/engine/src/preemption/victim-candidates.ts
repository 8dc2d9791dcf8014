import { priorityOf } from '@berth/api';
import { sumOf } from '@berth/base';
import {
  allocatedAmount,
  byNewest,
  definitionOfInstance,
  domainOf,
  evictionUnitsOf,
  type Fleet,
  freeCapacity,
  type GroupMembership,
  type Host,
  type InstanceEntity,
  isBorrowedOrOwn,
  makesWayForBooking,
  mayEvict,
  mayHaveVictims,
  mayReclaimFrom,
  type Needs,
  occupantsOf,
  type Provider,
} from '@berth/state';
import type { PlacementContext } from '../scoring/candidates.ts';

/** This many of a pool's newest and of its largest users are candidates, and more only if they free too little. */
const POOL_USERS_CONSIDERED = 32;

/** Added to the priority of work that isn't borrowed, for a request that may take what is. */
const LAST_RESORT = 2 ** 32;

/** The end of an instance that has no duration. */
export const NEVER = Number.MAX_SAFE_INTEGER;

/** Which instances may be victims. */
export interface VictimCriteria {
  /** Victims with this priority or a lower one count as equally cheap. */
  readonly priorityFloor: number;
  /** A reservation evicts nothing, but waits for instances to end. The time of that end stands for their priority. */
  readonly waitsForEnds?: true;
}

/**
 * What a request may use: free capacity only, capacity freed by evicting, or capacity that instances free when they
 * end (for a reservation or a booking).
 */
export type CapacitySource = 'free-capacity' | 'eviction' | 'reservation';

export function victimCriteriaFor(needs: Needs, source: CapacitySource, fleet: Fleet): VictimCriteria | undefined {
  if (source === 'reservation') return { priorityFloor: needs.startAt ?? 0, waitsForEnds: true };
  return source === 'eviction' && mayHaveVictims(needs, fleet)
    ? { priorityFloor: Number.NEGATIVE_INFINITY }
    : undefined;
}

/** When the last of a reservation's blockers will have left, if each ends or can be evicted. */
export function expectedStartAfter(
  blockers: readonly InstanceEntity[],
  needs: Needs,
  fleet: Fleet,
): number | undefined {
  const last = blockers.reduce((latest, each) => Math.max(latest, endFor(each, needs, fleet) ?? NEVER), 0);
  return last > 0 && last < NEVER ? last : undefined;
}

/** An instance, or a gang, whose eviction might help the request fit. */
export interface VictimCandidate {
  /** The first of `instances`, which identifies the candidate. */
  readonly instance: InstanceEntity;
  readonly instances: readonly InstanceEntity[];
  readonly priority: number;
}

export function instancesOf(candidates: readonly VictimCandidate[]): InstanceEntity[] {
  return candidates.flatMap(({ instances }) => instances);
}

export function victimCandidatesAmong(
  present: Iterable<InstanceEntity>,
  criteria: VictimCriteria,
  needs: Needs,
  fleet: Fleet,
): VictimCandidate[] {
  const candidates: VictimCandidate[] = [];
  for (const instances of evictionUnitsOf(present, fleet)) {
    const instance = instances[0] as InstanceEntity;
    const priority = criteria.waitsForEnds ? endFor(instance, needs, fleet) : priorityFor(instances, needs, fleet);
    if (priority !== undefined)
      candidates.push({ instance, instances, priority: Math.max(criteria.priorityFloor, priority) });
  }
  return candidates;
}

function priorityFor(instances: readonly InstanceEntity[], needs: Needs, fleet: Fleet): number | undefined {
  if (!instances.every((each) => mayEvict(needs, each, fleet))) return undefined;
  const { rank } = needs;
  const instance = instances[0] as InstanceEntity;
  const definition = definitionOfInstance(instance, fleet);
  const { victimRules } = fleet.sharingRules;
  const cost =
    sumOf(victimRules, (rule) => rule.cost?.({ instance, definition }, fleet) ?? 0) / (victimRules.length + 1);
  const isLastResort =
    rank.isBooking || rank.usesSpareRoom
      ? !isBorrowedOrOwn(instance, needs, fleet)
      : rank.guarantor !== undefined && !mayReclaimFrom(rank, definition, fleet);
  return priorityOf(definition) + cost + (isLastResort ? LAST_RESORT : 0);
}

/** When the instance's room would be the request's. Undefined if that is too late for a booking. */
function endFor(instance: InstanceEntity, needs: Needs, fleet: Fleet): number | undefined {
  const end = fleet.endTimes.get(instance.workload) ?? NEVER;
  if (needs.startAt !== undefined) return makesWayForBooking(instance, needs, fleet) ? end : undefined;
  return fleet.endTimes.size > 0 && mayEvict(needs, instance, fleet) ? 0 : end;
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
        members.filter(({ instances }) => instances.some((each) => this.#blocks(each, membership, host))),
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
      const amountUsed = ({ instances }: VictimCandidate): number =>
        sumOf(instances.flatMap(occupantsOf), ({ allocations }) =>
          allocatedAmount(allocations, pool.name, resourceClass),
        );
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
