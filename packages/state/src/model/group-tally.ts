import { formatCount, formatList } from '@berth/api';
import type { GroupMembership } from './groups.ts';

/** Member counts by partition. A group without the `partition` policy has only the partition ''. */
export type PartitionCounts = Map<string, number>;

/** A group's rule, which all its members share. */
export type SharedRule = Omit<GroupMembership, 'partition'>;

/** One group's members by domain, each counted once. The domain `undefined` is the hosts that lack the rule's level. */
export class GroupTally {
  readonly rule: SharedRule;
  readonly #byDomain = new Map<string | undefined, PartitionCounts>();
  #members = 0;

  constructor(rule: SharedRule) {
    this.rule = rule;
  }

  get members(): number {
    return this.#members;
  }

  /** The domains that have members, from the most members to the fewest. */
  get domains(): Array<string | undefined> {
    return [...this.#byDomain.keys()].sort(
      (a, b) => this.membersIn(b) - this.membersIn(a) || ((a ?? '') < (b ?? '') ? -1 : 1),
    );
  }

  /** The fewest members that must move for the rule to hold. It is 0 unless the rule is broken. */
  get misplaced(): number {
    let mayStay = 0;
    for (const [domain, counts] of this.#byDomain) {
      if (domain === undefined) continue;
      const allowed = this.#allowedOf(counts);
      mayStay = this.rule.policy === 'affinity' ? Math.max(mayStay, allowed) : mayStay + allowed;
    }
    return this.#members - mayStay;
  }

  add(domain: string | undefined, partition: string, delta: number): void {
    this.#members += delta;
    addMembers(this.#byDomain, domain, partition, delta);
  }

  membersIn(domain: string | undefined): number {
    return sumOf(this.#byDomain.get(domain));
  }

  /** By how many members one that is in the domain breaks an anti-affinity or partition rule. */
  violationsOfMemberIn(domain: string | undefined, partition: string): number {
    if (domain === undefined) return Number.POSITIVE_INFINITY;
    return crowdingOf(this.rule, partition, this.#byDomain.get(domain), 0);
  }

  /** Says how a broken rule is broken. */
  describe(): string {
    const { name, tenant, ruleText, policy, level } = this.rule;
    const places = this.domains.flatMap((domain) => {
      const counts = this.#byDomain.get(domain) as PartitionCounts;
      const members = formatCount(sumOf(counts), 'member');
      if (domain === undefined) return `${members} in no ${level}`;
      if (policy !== 'affinity' && this.#allowedOf(counts) === sumOf(counts)) return [];
      return `${policy === 'partition' ? formatCount(counts.size, 'partition') : members} in ${level} ${domain}`;
    });
    return `group ${name}${tenant === undefined ? '' : ` of tenant ${tenant}`} (${ruleText}) has ${formatList(places)}`;
  }

  /** How many of one domain's members may stay together. */
  #allowedOf(counts: PartitionCounts): number {
    let largest = 0;
    for (const members of counts.values()) largest = Math.max(largest, members);
    return this.rule.policy === 'anti-affinity' ? Math.min(largest, this.rule.max) : largest;
  }
}

/** By how many members a domain breaks an anti-affinity or partition rule for a member, once `added` have joined. */
export function crowdingOf(
  { policy, max }: SharedRule,
  partition: string,
  counts: ReadonlyMap<string, number> | undefined,
  added: number,
): number {
  const own = counts?.get(partition) ?? 0;
  return policy === 'partition' ? sumOf(counts) - own : Math.max(0, own + added - max);
}

export function addMembers<Place>(
  countsByPlace: Map<Place, PartitionCounts>,
  place: Place,
  partition: string,
  delta: number,
): void {
  const counts = countsByPlace.get(place) ?? new Map<string, number>();
  const members = (counts.get(partition) ?? 0) + delta;
  if (members > 0) counts.set(partition, members);
  else counts.delete(partition);
  if (counts.size > 0) countsByPlace.set(place, counts);
  else countsByPlace.delete(place);
}

function sumOf(counts: ReadonlyMap<string, number> | undefined): number {
  let sum = 0;
  for (const members of counts?.values() ?? []) sum += members;
  return sum;
}
