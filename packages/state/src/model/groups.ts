import type { Definition, GroupRule } from '@berth/api';
import type { InstanceEntity } from '../formats/entities.ts';
import type { Provider } from './provider.ts';
import type { Host } from './tree.ts';

/** A workload's membership of a group, with the defaults filled in. */
export interface GroupMembership extends Required<GroupRule> {
  /** The group's key: its tenant and name. */
  readonly group: string;
  /** The policy, level and limit as text. All members of a group must agree on it. */
  readonly ruleText: string;
}

/** Member counts by partition. A group without the `partition` policy has only the partition ''. */
type PartitionCounts = Map<string, number>;

interface Group {
  references: number;
  /** The number of members that are moving, and so are counted on two hosts. */
  moving: number;
  readonly instances: Set<InstanceEntity>;
  readonly byHost: Map<Provider, PartitionCounts>;
  /** `byHost` summed by domain. It is a cache, valid only for `topologyVersion`. */
  byDomain: Map<string, PartitionCounts> | undefined;
  topologyVersion: number;
}

const NO_DOMAINS: ReadonlyMap<string, PartitionCounts> = new Map();

export function membershipsOf({ groups = [], tenant }: Definition): GroupMembership[] {
  return groups.map(({ name, policy, level = 'host', max = 1, partition = '', soft = false }) => ({
    name,
    policy,
    level,
    max,
    partition,
    soft,
    group: JSON.stringify([tenant ?? null, name]),
    ruleText: `${soft ? 'soft' : 'hard'} ${policy} by ${level}${max > 1 ? ` with max ${max}` : ''}`,
  }));
}

/** The whole path of the host's domain at a level, or undefined if the host lacks that level. */
export function domainOf(host: Host, level: string): string | undefined {
  return level === 'host' ? host.name : host.domains.get(level);
}

/** Counts the members of each group by host and by topology domain. */
export class GroupIndex {
  /** By group, then by rule. A second rule exists only while a scheduler assumes a claim that will be rejected. */
  readonly #groups = new Map<string, Map<string, Group>>();
  #topologyVersion = 0;

  /** A group exists while a workload or a tentative instance references it. */
  reference({ group: key, ruleText }: GroupMembership, delta: 1 | -1): void {
    const variants = this.#groups.get(key) ?? new Map<string, Group>();
    const group = variants.get(ruleText) ?? {
      references: 0,
      moving: 0,
      instances: new Set(),
      byHost: new Map(),
      byDomain: undefined,
      topologyVersion: 0,
    };
    group.references += delta;
    if (group.references > 0) variants.set(ruleText, group);
    else variants.delete(ruleText);
    if (variants.size > 0) this.#groups.set(key, variants);
    else this.#groups.delete(key);
  }

  /** Adds or removes one member. The group must be referenced. */
  count(membership: GroupMembership, host: Provider, delta: number, inbound: boolean): void {
    const group = this.#find(membership);
    if (!group) return;
    if (inbound) group.moving += delta;
    add(group.byHost, host, membership.partition, delta);
    const domain = host.tree && domainOf(host.tree, membership.level);
    if (group.byDomain && domain !== undefined) add(group.byDomain, domain, membership.partition, delta);
  }

  trackInstance(membership: GroupMembership, instance: InstanceEntity, delta: 1 | -1): void {
    const instances = this.#find(membership)?.instances;
    if (delta > 0) instances?.add(instance);
    else instances?.delete(instance);
  }

  /** The members that are in the ledger, without the tentative ones. */
  instances(membership: GroupMembership): Iterable<InstanceEntity> {
    return this.#find(membership)?.instances ?? [];
  }

  /** While a member of an affinity group moves between domains, the domain for a new member is undecided. */
  isMovingBetweenDomains(membership: GroupMembership): boolean {
    if (membership.policy !== 'affinity' || !this.#find(membership)?.moving) return false;
    return this.domains(membership).size > 1;
  }

  topologyChanged(): void {
    this.#topologyVersion += 1;
  }

  /** The group's existing rule, if it differs from this membership's. */
  conflictingRule({ group, ruleText }: GroupMembership): string | undefined {
    return [...(this.#groups.get(group)?.keys() ?? [])].find((other) => other !== ruleText);
  }

  /** The member counts of each domain that has members. */
  domains(membership: GroupMembership): ReadonlyMap<string, ReadonlyMap<string, number>> {
    const group = this.#find(membership);
    if (!group) return NO_DOMAINS;
    if (group.byDomain && group.topologyVersion === this.#topologyVersion) return group.byDomain;
    group.byDomain = new Map();
    group.topologyVersion = this.#topologyVersion;
    for (const [{ tree }, counts] of group.byHost) {
      const domain = tree && domainOf(tree, membership.level);
      if (domain === undefined) continue;
      for (const [partition, members] of counts) add(group.byDomain, domain, partition, members);
    }
    return group.byDomain;
  }

  /** The number of members by which one more on this host would break the rule, or 0 if the rule would hold. */
  violations(membership: GroupMembership, host: Host): number {
    const domain = domainOf(host, membership.level);
    if (domain === undefined) return Number.POSITIVE_INFINITY;
    const domains = this.domains(membership);
    const counts = domains.get(domain);
    const own = counts?.get(membership.partition) ?? 0;
    switch (membership.policy) {
      case 'affinity':
        return domains.size === 0 || (counts && !this.isMovingBetweenDomains(membership)) ? 0 : 1;
      case 'anti-affinity':
        return Math.max(0, own + 1 - membership.max);
      case 'partition':
        return counts ? [...counts.values()].reduce((sum, members) => sum + members, -own) : 0;
    }
  }

  #find({ group, ruleText }: GroupMembership): Group | undefined {
    return this.#groups.get(group)?.get(ruleText);
  }
}

function add<Place>(countsByPlace: Map<Place, PartitionCounts>, place: Place, partition: string, delta: number): void {
  const counts = countsByPlace.get(place) ?? new Map<string, number>();
  const members = (counts.get(partition) ?? 0) + delta;
  if (members > 0) counts.set(partition, members);
  else counts.delete(partition);
  if (counts.size > 0) countsByPlace.set(place, counts);
  else countsByPlace.delete(place);
}
