import { getOrInsert } from '@berth/base';
import {
  domainOf,
  type Fleet,
  type GroupMembership,
  type GroupTally,
  type Host,
  type Needs,
  type SharedRule,
} from '@berth/state';

interface TalliedGroup {
  readonly tally: GroupTally;
  readonly hasOneMember: boolean;
}

/**
 * The members of each group by domain, as a plan changes them. A planned move leaves its source at once, but arrives
 * only when it is final, whereas the fleet counts it at both ends. So a move that passes `isWorsenedBy` does no harm,
 * whichever of the other moves a search drops again.
 */
export class GroupLoad {
  readonly #fleet: Fleet;
  readonly #groups = new Map<string, TalliedGroup>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  /** A weight of 0 for the cost `group` switches the soft rules off. */
  isInForce({ soft }: SharedRule): boolean {
    return !soft || this.#fleet.policy.costs.group > 0;
  }

  tallyOf(rule: SharedRule): GroupTally {
    return this.#groupOf(rule).tally;
  }

  /** A group is read from the fleet at its first use, so call this before the fleet counts the move. */
  count({ memberships }: Needs, host: Host, delta: 1 | -1): void {
    for (const each of memberships) this.tallyOf(each).add(domainOf(host, each.level), each.partition, delta);
  }

  /** Whether the move would break or worsen a rule, other than the one that it is `mending`. */
  isWorsenedBy({ memberships }: Needs, from: Host, to: Host, mending?: SharedRule): boolean {
    return memberships.some(
      (each) =>
        each.group !== mending?.group && this.isInForce(each) && this.#worsens(each, from, to, Boolean(mending)),
    );
  }

  #worsens(membership: GroupMembership, from: Host, to: Host, isMending: boolean): boolean {
    const [source, destination] = [domainOf(from, membership.level), domainOf(to, membership.level)];
    if (source === destination || source === undefined) return false;
    if (destination === undefined) return true;
    const { tally, hasOneMember } = this.#groupOf(membership);
    if (membership.policy === 'partition') return this.#fleet.groups.violations(membership, to) > 0;
    if (membership.policy === 'anti-affinity')
      return this.#fleet.groups.violations(membership, to) > tally.violationsOfMemberIn(source, membership.partition);
    // Mending another rule may also join the smaller part of a split group, or two such rules could block each other.
    return !hasOneMember && tally.membersIn(destination) < (isMending ? 1 : tally.membersIn(source));
  }

  #groupOf(rule: SharedRule): TalliedGroup {
    return getOrInsert(this.#groups, rule.group + rule.ruleText, () => {
      const tally = this.#fleet.groups.tally(rule);
      return { tally, hasOneMember: tally.members === 1 };
    });
  }
}
