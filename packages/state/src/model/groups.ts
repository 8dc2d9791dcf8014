import type { Definition, GroupRule } from '@berth/api';
import type { InstanceEntity } from '../formats/entities.ts';
import { addToCount } from './counts.ts';
import { addMembers, crowdingOf, GroupTally, type PartitionCounts, type SharedRule } from './group-tally.ts';
import type { Provider } from './provider.ts';
import type { Host } from './tree.ts';

/** A workload's membership of a group, with the defaults filled in. */
export interface GroupMembership extends Required<Omit<GroupRule, 'maxMoving'>> {
  /** What this member gives. `GroupIndex.maxMoving` has the group's. */
  readonly maxMoving?: number;
  /** The group's key: its tenant and name. */
  readonly group: string;
  readonly tenant: string | undefined;
  /** The policy, level and limit as text. All members of a group must agree on it. */
  readonly ruleText: string;
}

interface Group {
  readonly rule: SharedRule;
  references: number;
  /** How many of those references give each value of `maxMoving`. */
  budgets: Map<number, number> | undefined;
  readonly instances: Set<InstanceEntity>;
  /** A moving member is counted as `groupsOfMoveEnd` says. */
  readonly byHost: Map<Provider, PartitionCounts>;
  /** The moving members by destination, and by the name of their source. Most groups never need these maps. */
  arriving: Map<Provider, PartitionCounts> | undefined;
  leaving: Map<string, PartitionCounts> | undefined;
  /** The members that stayed when the others changed their domain, by the name of their host. */
  leftBehind: Map<string, PartitionCounts> | undefined;
  /** `byHost` summed by domain. It is a cache, valid only for `topologyVersion`. */
  byDomain: Map<string, PartitionCounts> | undefined;
  topologyVersion: number;
  /** A cache, valid until a member changes or the topology's version is no longer `checkedAtVersion`. */
  isBroken: boolean;
  checkedAtVersion: number | undefined;
}

const NO_DOMAINS: ReadonlyMap<string, PartitionCounts> = new Map();

export function membershipsOf({ groups = [], tenant }: Definition): GroupMembership[] {
  return groups.map(({ name, policy, level = 'host', max = 1, partition = '', soft = false, maxMoving }) => ({
    name,
    policy,
    level,
    max,
    partition,
    soft,
    maxMoving,
    tenant,
    group: JSON.stringify([tenant ?? null, name]),
    ruleText: `${soft ? 'soft' : 'hard'} ${policy} by ${level}${max > 1 ? ` with max ${max}` : ''}`,
  }));
}

/** The whole path of the host's domain at a level, or undefined if the host lacks that level. */
export function domainOf(host: Host, level: string): string | undefined {
  return level === 'host' ? host.name : host.domains.get(level);
}

/** Hard before soft. Affinity comes first within each, because it leaves a member the fewest hosts to move to. */
export function byUrgency(a: SharedRule, b: SharedRule): number {
  return (
    Number(a.soft) - Number(b.soft) ||
    Number(b.policy === 'affinity') - Number(a.policy === 'affinity') ||
    (a.group < b.group ? -1 : 1)
  );
}

/** Counts the members of each group by host and by topology domain. */
export class GroupIndex {
  /** By group, then by rule. A second rule exists only while a scheduler assumes a claim that will be rejected. */
  readonly #groups = new Map<string, Map<string, Group>>();
  #topologyVersion = 0;

  /** A group exists while a workload or a tentative instance references it. */
  reference(membership: GroupMembership, delta: 1 | -1): void {
    const { group: key, ruleText } = membership;
    const variants = this.#groups.get(key) ?? new Map<string, Group>();
    const group = variants.get(ruleText) ?? {
      rule: membership,
      references: 0,
      budgets: undefined,
      instances: new Set(),
      byHost: new Map(),
      arriving: undefined,
      leaving: undefined,
      leftBehind: undefined,
      byDomain: undefined,
      topologyVersion: 0,
      isBroken: false,
      checkedAtVersion: undefined,
    };
    group.references += delta;
    if (membership.maxMoving !== undefined) {
      group.budgets ??= new Map();
      addToCount(group.budgets, membership.maxMoving, delta);
    }
    if (group.references > 0) variants.set(ruleText, group);
    else variants.delete(ruleText);
    if (variants.size > 0) this.#groups.set(key, variants);
    else this.#groups.delete(key);
  }

  /** Adds or removes one member. The group must be referenced. */
  count(membership: GroupMembership, host: Provider, delta: number, inbound: boolean): void {
    const group = this.#find(membership);
    if (!group) return;
    group.checkedAtVersion = undefined;
    if (inbound) {
      group.arriving ??= new Map();
      addMembers(group.arriving, host, membership.partition, delta);
    }
    addMembers(group.byHost, host, membership.partition, delta);
    const domain = host.tree && domainOf(host.tree, membership.level);
    if (group.byDomain && domain !== undefined) addMembers(group.byDomain, domain, membership.partition, delta);
  }

  trackInstance(membership: GroupMembership, instance: InstanceEntity, delta: 1 | -1): void {
    const group = this.#find(membership);
    if (delta > 0) group?.instances.add(instance);
    else group?.instances.delete(instance);
    if (group && instance.leftBehind && !instance.move) {
      group.leftBehind ??= new Map();
      addMembers(group.leftBehind, instance.host, membership.partition, delta);
    }
    // These moves count only once anyway.
    if (!group || !instance.move || membership.soft || instance.move.host === instance.host) return;
    group.leaving ??= new Map();
    addMembers(group.leaving, instance.host, membership.partition, delta);
  }

  /** The members that are in the ledger, without the tentative ones. */
  instances(rule: SharedRule): Iterable<InstanceEntity> {
    return this.#find(rule)?.instances ?? [];
  }

  /** The smallest value that this member or any other gives, or infinity. */
  maxMoving(membership: GroupMembership): number {
    return Math.min(
      membership.maxMoving ?? Number.POSITIVE_INFINITY,
      ...(this.#find(membership)?.budgets?.keys() ?? []),
    );
  }

  /** While a member of an affinity group moves between domains, the domain for a new member is undecided. */
  isMovingBetweenDomains(membership: GroupMembership): boolean {
    if (membership.policy !== 'affinity' || !this.#find(membership)?.arriving?.size) return false;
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
      for (const [partition, members] of counts) addMembers(group.byDomain, domain, partition, members);
    }
    return group.byDomain;
  }

  /**
   * The number of members by which one more on this host would break the rule, or 0 if the rule would hold. While an
   * affinity group moves between domains it takes no new member, but one that `isMoving` may follow the others.
   */
  violations(membership: GroupMembership, host: Host, isMoving = false): number {
    const domain = domainOf(host, membership.level);
    return domain === undefined ? Number.POSITIVE_INFINITY : this.violationsIn(membership, domain, isMoving);
  }

  /** Like `violations`, for any host of a domain. */
  violationsIn(membership: GroupMembership, domain: string, isMoving = false): number {
    const domains = this.domains(membership);
    if (membership.policy !== 'affinity') return crowdingOf(membership, membership.partition, domains.get(domain), 1);
    if (!this.isMovingBetweenDomains(membership))
      return domains.size === 0 || (domains.has(domain) && !this.#hasLeft(membership, domain)) ? 0 : 1;
    const destinations = [...(this.#find(membership)?.arriving?.keys() ?? [])];
    return isMoving && destinations.every(({ tree }) => tree && domainOf(tree, membership.level) === domain) ? 0 : 1;
  }

  /** Counts the members as if their moves had finished. `treeOf` can supply an earlier tree of a host. */
  tally(rule: SharedRule, treeOf = (host: Provider): Host | undefined => host.tree): GroupTally {
    const tally = new GroupTally(rule);
    const group = this.#find(rule);
    for (const [host, counts] of group?.byHost ?? []) {
      const tree = treeOf(host);
      const leaving = group?.leaving?.get(host.name);
      for (const [partition, members] of counts)
        tally.add(tree && domainOf(tree, rule.level), partition, members - (leaving?.get(partition) ?? 0));
    }
    return tally;
  }

  /**
   * The rules that would be broken even if all moves had finished, in the order of `byUrgency`. Only the groups that
   * changed are counted again.
   */
  brokenRules(): SharedRule[] {
    const broken: SharedRule[] = [];
    for (const variants of this.#groups.values()) {
      for (const group of variants.values()) {
        if (group.checkedAtVersion !== this.#topologyVersion) group.isBroken = this.tally(group.rule).misplaced > 0;
        group.checkedAtVersion = this.#topologyVersion;
        if (group.isBroken) broken.push(group.rule);
      }
    }
    return broken.sort(byUrgency);
  }

  /** Whether the domain has only members that were left behind, and the group has others elsewhere. */
  #hasLeft(membership: GroupMembership, domain: string): boolean {
    const { leftBehind, byHost } = this.#find(membership) as Group;
    if (!leftBehind?.size) return false;
    const current = [...byHost]
      .filter(
        ([{ name }, counts]) => counts.get(membership.partition) !== leftBehind.get(name)?.get(membership.partition),
      )
      .map(([{ tree }]) => tree && domainOf(tree, membership.level));
    return current.length > 0 && !current.includes(domain);
  }

  #find({ group, ruleText }: SharedRule): Group | undefined {
    return this.#groups.get(group)?.get(ruleText);
  }
}
