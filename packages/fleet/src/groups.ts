import type { Definition, GroupRule, InstanceEntity } from '@berth/contracts';
import type { Provider } from './provider.ts';
import type { Host } from './tree.ts';

/** A workload's place in a group, with the defaults filled in. */
export interface Membership extends Required<GroupRule> {
  /** The tenant and the name. */
  readonly group: string;
  /** What all members of a group must agree on, in words. */
  readonly terms: string;
}

/** Members by partition; a group of another policy has only the partition ''. */
type Tally = Map<string, number>;

interface Group {
  users: number;
  /** How many members are on the move, and so are counted at both ends. */
  moving: number;
  readonly instances: Set<InstanceEntity>;
  readonly byHost: Map<Provider, Tally>;
  /** The same by domain. It is dropped when a member's host may have changed domain. */
  byDomain: Map<string, Tally> | undefined;
  countedAt: number;
}

const NO_DOMAINS: ReadonlyMap<string, Tally> = new Map();

export function membershipsOf({ groups = [], tenant }: Definition): Membership[] {
  return groups.map(({ name, policy, level = 'host', max = 1, partition = '', soft = false }) => ({
    name,
    policy,
    level,
    max,
    partition,
    soft,
    group: JSON.stringify([tenant ?? null, name]),
    terms: `${soft ? 'soft' : 'hard'} ${policy} by ${level}${max > 1 ? ` with max ${max}` : ''}`,
  }));
}

export function domainOf(host: Host, level: string): string | undefined {
  return level === 'host' ? host.name : host.topology.get(level);
}

/** Where each group's members are. */
export class Groups {
  /** By group, then terms. A second set of terms appears only while a scheduler holds a claim that will lose. */
  readonly #groups = new Map<string, Map<string, Group>>();
  #topologyVersion = 0;

  /** A group exists while a workload, or an instance that is only held, names it. */
  use({ group: key, terms }: Membership, step: 1 | -1): void {
    const variants = this.#groups.get(key) ?? new Map<string, Group>();
    const group = variants.get(terms) ?? {
      users: 0,
      moving: 0,
      instances: new Set(),
      byHost: new Map(),
      byDomain: undefined,
      countedAt: 0,
    };
    group.users += step;
    if (group.users > 0) variants.set(terms, group);
    else variants.delete(terms);
    if (variants.size > 0) this.#groups.set(key, variants);
    else this.#groups.delete(key);
  }

  /** Counts one member in or out. The group must be in use. */
  count(membership: Membership, host: Provider, step: number, inbound: boolean): void {
    const group = this.#find(membership);
    if (!group) return;
    if (inbound) group.moving += step;
    add(group.byHost, host, membership.partition, step);
    const domain = host.tree && domainOf(host.tree, membership.level);
    if (group.byDomain && domain !== undefined) add(group.byDomain, domain, membership.partition, step);
  }

  enlist(membership: Membership, instance: InstanceEntity, step: 1 | -1): void {
    const instances = this.#find(membership)?.instances;
    if (step > 0) instances?.add(instance);
    else instances?.delete(instance);
  }

  /** The members that are in the ledger. */
  instances(membership: Membership): Iterable<InstanceEntity> {
    return this.#find(membership)?.instances ?? [];
  }

  /** While an affinity group's member moves between domains, nobody knows in which one a newcomer belongs. */
  isStraddling(membership: Membership): boolean {
    if (membership.policy !== 'affinity' || !this.#find(membership)?.moving) return false;
    return this.domains(membership).size > 1;
  }

  topologyChanged(): void {
    this.#topologyVersion += 1;
  }

  /** The group's terms, if they differ from the membership's. */
  rivalTerms({ group, terms }: Membership): string | undefined {
    return [...(this.#groups.get(group)?.keys() ?? [])].find((other) => other !== terms);
  }

  /** The members in each domain that has any. */
  domains(membership: Membership): ReadonlyMap<string, ReadonlyMap<string, number>> {
    const group = this.#find(membership);
    if (!group) return NO_DOMAINS;
    if (group.byDomain && group.countedAt === this.#topologyVersion) return group.byDomain;
    group.byDomain = new Map();
    group.countedAt = this.#topologyVersion;
    for (const [{ tree }, tally] of group.byHost) {
      const domain = tree && domainOf(tree, membership.level);
      if (domain === undefined) continue;
      for (const [partition, members] of tally) add(group.byDomain, domain, partition, members);
    }
    return group.byDomain;
  }

  /** By how many members the rule would be broken if the host took one more; 0 when it would hold. */
  breach(membership: Membership, host: Host): number {
    const domain = domainOf(host, membership.level);
    if (domain === undefined) return Number.POSITIVE_INFINITY;
    const domains = this.domains(membership);
    const tally = domains.get(domain);
    const own = tally?.get(membership.partition) ?? 0;
    switch (membership.policy) {
      case 'affinity':
        return domains.size === 0 || (tally && !this.isStraddling(membership)) ? 0 : 1;
      case 'anti-affinity':
        return Math.max(0, own + 1 - membership.max);
      case 'partition':
        return tally ? [...tally.values()].reduce((sum, members) => sum + members, -own) : 0;
    }
  }

  #find({ group, terms }: Membership): Group | undefined {
    return this.#groups.get(group)?.get(terms);
  }
}

function add<Place>(tallies: Map<Place, Tally>, place: Place, partition: string, step: number): void {
  const tally = tallies.get(place) ?? new Map<string, number>();
  const members = (tally.get(partition) ?? 0) + step;
  if (members > 0) tally.set(partition, members);
  else tally.delete(partition);
  if (tally.size > 0) tallies.set(place, tally);
  else tallies.delete(place);
}
