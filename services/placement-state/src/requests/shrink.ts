// Chooses the instances that a smaller `count` gives up.
import { getOrInsert } from '@berth/base';
import {
  domainOf,
  type Fleet,
  type GroupMembership,
  type InstanceEntity,
  membershipsOf,
  providersOf,
  type Workload,
} from '@berth/state';

interface Candidate {
  readonly instance: number;
  readonly isUnavailable: boolean;
  /** One for each of the workload's groups. */
  readonly domains: ReadonlyArray<DomainCount | undefined>;
}

/** The members of a group in one domain. */
interface DomainCount {
  ownPartition: number;
  otherPartitions: number;
}

interface GroupCounts {
  readonly membership: GroupMembership;
  readonly byDomain: ReadonlyMap<string, DomainCount>;
  total: number;
}

/**
 * Returns `count` instance numbers, sorted. First go those that wait, then those on a provider that is down or
 * draining, then those that break a hard and then a soft group rule most, and then the highest numbers.
 */
export function instancesToGiveUp(workload: Workload, count: number, fleet: Fleet): number[] {
  if (count <= 0) return [];
  const waiting = [...workload.waits.values()].flatMap(({ instances }) => instances);
  const chosen = waiting.sort((a, b) => b - a).slice(0, count);
  const groups = membershipsOf(workload.entity.definition).map((membership) => countsOf(membership, workload, fleet));
  const candidates = [...workload.instances.values()]
    .map((instance) => candidateOf(instance, groups, fleet))
    .sort((a, b) => Number(b.isUnavailable) - Number(a.isUnavailable) || b.instance - a.instance);
  while (chosen.length < count) {
    const [next] = candidates.splice(indexOfWorst(candidates, groups), 1);
    if (!next) break;
    chosen.push(next.instance);
    for (const [index, group] of groups.entries()) removeMember(group, next.domains[index]);
  }
  return chosen.sort((a, b) => a - b);
}

/** The candidates are sorted by all that doesn't change as others are given up. */
function indexOfWorst(candidates: readonly Candidate[], groups: readonly GroupCounts[]): number {
  let worst = { index: 0, hard: 0, soft: 0 };
  for (const [index, { isUnavailable, domains }] of candidates.entries()) {
    if (groups.length === 0 || isUnavailable !== candidates[0]?.isUnavailable) break;
    let [hard, soft] = [0, 0];
    for (const [position, group] of groups.entries()) {
      if (group.membership.soft) soft += conflictsIn(domains[position], group);
      else hard += conflictsIn(domains[position], group);
    }
    if (hard > worst.hard || (hard === worst.hard && soft > worst.soft)) worst = { index, hard, soft };
  }
  return worst.index;
}

/** By how many members the rule is broken for a member in this domain. A host without the level is the worst place. */
function conflictsIn(domain: DomainCount | undefined, { membership, total }: GroupCounts): number {
  if (!domain) return total + 1;
  switch (membership.policy) {
    case 'affinity':
      return total - domain.ownPartition;
    case 'anti-affinity':
      return Math.max(0, domain.ownPartition - membership.max);
    case 'partition':
      return domain.otherPartitions;
  }
}

/** The fleet counts a moving instance at both ends. Here the workload's own count only at their destinations. */
function countsOf(membership: GroupMembership, { instances }: Workload, fleet: Fleet): GroupCounts {
  const byDomain = new Map<string, DomainCount>();
  const group: GroupCounts = { membership, byDomain, total: 0 };
  for (const [name, partitions] of fleet.groups.domains(membership)) {
    const domain = getOrInsert(byDomain, name, () => ({ ownPartition: 0, otherPartitions: 0 }));
    for (const [partition, members] of partitions) {
      domain[partition === membership.partition ? 'ownPartition' : 'otherPartitions'] += members;
      group.total += members;
    }
  }
  for (const { host, move } of instances.values())
    if (move && move.host !== host) removeMember(group, domainCountOf(host, group, fleet));
  return group;
}

function removeMember(group: GroupCounts, domain: DomainCount | undefined): void {
  if (!domain) return;
  domain.ownPartition -= 1;
  group.total -= 1;
}

function domainCountOf(name: string, { membership, byDomain }: GroupCounts, fleet: Fleet): DomainCount | undefined {
  const host = fleet.hosts.get(name);
  const domain = host && domainOf(host, membership.level);
  return domain === undefined ? undefined : byDomain.get(domain);
}

function candidateOf(entity: InstanceEntity, groups: readonly GroupCounts[], fleet: Fleet): Candidate {
  const conditions = [...providersOf(entity)].map((name) => fleet.provider(name)?.condition);
  return {
    instance: entity.instance,
    isUnavailable: conditions.some((condition) => condition?.down || condition?.status === 'draining'),
    domains: groups.map((group) => domainCountOf((entity.move ?? entity).host, group, fleet)),
  };
}
