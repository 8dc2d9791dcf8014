// The domains that the hard affinity and partition groups have during overflow-search.ts. Unlike a capacity, such a
// rule is never broken: an item that goes to another domain displaces the members that would be in conflict with it.
import { getOrInsert, groupBy } from '@berth/base';
import type { Item } from './packing-items.ts';
import type { Group, GroupRef } from './problem.ts';

/** The members in one domain. */
interface Members {
  readonly domain: number;
  readonly partition: number;
  readonly items: Set<Item>;
}

export class GroupDomains {
  /** Only the domains that have members, so at most one for an affinity group. */
  readonly #members = new Map<Group, Map<number, Members>>();
  /** A list of hosts, split by the domains of a level. */
  readonly #splits = new Map<Item['hosts'], Map<Group['domains'], Map<number, number[]>>>();

  enter(item: Item, host: number): void {
    for (const { group, partition } of item.domainRules) {
      const domain = group.domains[host] as number;
      getOrInsert(this.#domainsOf(group), domain, () => ({ domain, partition, items: new Set<Item>() })).items.add(
        item,
      );
    }
  }

  leave(item: Item, host: number): void {
    for (const { group } of item.domainRules) {
      const { domain, items } = this.#domainsOf(group).get(group.domains[host] as number) as Members;
      items.delete(item);
      if (items.size === 0) this.#domainsOf(group).delete(domain);
    }
  }

  allows(item: Item, host: number): boolean {
    for (const rule of item.domainRules) if (this.#inConflict(rule, host)) return false;
    return true;
  }

  /** The item's hosts, narrowed to the domains of its affinity groups. */
  hostsFor(item: Item): Item['hosts'] {
    let { hosts } = item;
    for (const { group } of item.domainRules) {
      const [domain] = group.policy === 'affinity' ? this.#domainsOf(group).keys() : [];
      if (domain === undefined) continue;
      const splits = getOrInsert(this.#splits, hosts, () => new Map());
      const split = getOrInsert(splits, group.domains, () => groupBy(hosts, (host) => group.domains[host] as number));
      hosts = getOrInsert(split, domain, () => []);
    }
    return hosts;
  }

  /** The item, the members that must move if it goes to the host, and those that must follow these in turn. */
  movingWith(item: Item, host: number): Set<Item> {
    const moving = new Set([item]);
    const seen = new Set<Members>();
    for (const each of moving) {
      for (const rule of each.domainRules) {
        const members = this.#inConflict(rule, host);
        if (!members || seen.has(members)) continue;
        seen.add(members);
        for (const member of members.items) moving.add(member);
      }
    }
    return moving;
  }

  #inConflict({ group, partition }: GroupRef, host: number): Members | undefined {
    const domains = this.#domainsOf(group);
    const members = domains.get(group.domains[host] as number);
    if (group.policy === 'partition') return members?.partition === partition ? undefined : members;
    return members ? undefined : domains.values().next().value;
  }

  #domainsOf(group: Group): Map<number, Members> {
    return getOrInsert(this.#members, group, () => new Map());
  }
}
