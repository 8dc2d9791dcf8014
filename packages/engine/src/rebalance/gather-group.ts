// Mending an affinity rule.
import type { Steps } from '@berth/base';
import { domainOf, type SharedRule } from '@berth/state';
import type { HostLoad } from './fleet-load.ts';
import { type MendingSearch, STEPS_PER_ITEM } from './mending-search.ts';
import type { MovableInstance, PlannedMove } from './move-plan.ts';

/** How often one attempt may take a member back to try its next host. */
const MAX_BACKTRACKS = 50;

/**
 * Brings a split group into the domain that needs the fewest moves. If no domain can hold it, this empties as many of
 * its domains as it can, smallest first. A member moves only as part of a plan that leaves fewer domains in use, so no
 * later rebalance undoes it.
 */
export function* gatherGroup(rule: SharedRule, search: MendingSearch): Steps {
  const tally = search.plan.groups.tallyOf(rule);
  if (tally.misplaced === 0) return;
  const members = search.membersOf(rule);
  const hostsByDomain = search.domainsAt(rule.level);
  const domainOfMember = ({ from }: MovableInstance): string | undefined => domainOf(from.host, rule.level);
  const hostsIn = (domain: string | undefined): readonly HostLoad[] =>
    (domain !== undefined && hostsByDomain.get(domain)) || [];

  const occupied = tally.domains;
  // An unused domain is of use only if all members reach it in this plan.
  const mayUseAnother =
    members.length <= search.movesLeft && (rule.soft || occupied.every((each) => each === undefined));
  for (const target of new Set([...occupied, ...(mayUseAnother ? hostsByDomain.keys() : [])])) {
    if (search.isOver) return;
    yield;
    search.plan.spend(members.length * STEPS_PER_ITEM);
    const outside = members.filter((member) => domainOfMember(member) !== target);
    if (
      outside.length + tally.membersIn(target) === tally.members &&
      (yield* moveAll(outside, hostsIn(target), rule, search))
    )
      return;
  }

  // All the moves of a hard group must lead to one domain, so the first that takes any members takes all that move.
  let targets = occupied;
  for (const source of occupied.toReversed()) {
    if (search.isOver) return;
    yield;
    search.plan.spend((members.length + occupied.length) * STEPS_PER_ITEM);
    const inside = members.filter((member) => domainOfMember(member) === source);
    if (inside.length < tally.membersIn(source)) continue;
    const others = targets.filter((domain) => domain !== source && tally.membersIn(domain) > 0);
    const choices = rule.soft ? [others] : others.map((domain) => [domain]);
    for (const domains of choices) {
      if (!(yield* moveAll(inside, domains.flatMap(hostsIn), rule, search))) continue;
      targets = domains;
      break;
    }
  }
}

/** Moves all the members to these hosts, or none. If that takes more than `maxMoves`, the next rebalance continues. */
function* moveAll(
  members: readonly MovableInstance[],
  hosts: readonly HostLoad[],
  rule: SharedRule,
  search: MendingSearch,
): Steps<boolean> {
  const { plan } = search;
  if (!mightHold(hosts, members, search)) return false;
  const placed: Array<{ move: PlannedMove; alternatives: Iterator<PlannedMove, undefined> }> = [];
  let resumed: Iterator<PlannedMove, undefined> | undefined;
  for (let backtracks = 0; placed.length < members.length; ) {
    yield;
    const alternatives =
      resumed ?? search.movesOf(members[placed.length] as MovableInstance, search.bestFirst(hosts), rule);
    const move = alternatives.next().value;
    resumed = undefined;
    if (move) {
      plan.add(move);
      placed.push({ move, alternatives });
      continue;
    }
    const last = ++backtracks <= MAX_BACKTRACKS && placed.pop();
    if (!last) {
      plan.removeFrom(0);
      return false;
    }
    plan.remove(last.move);
    resumed = last.alternatives;
  }
  search.keep();
  return true;
}

/** A quick check of the hosts' combined free capacity. False is definite. */
function mightHold(hosts: readonly HostLoad[], members: readonly MovableInstance[], search: MendingSearch): boolean {
  if (hosts.length === 0) return false;
  if (!search.fleet.policy.limitCapacity) return true;
  search.plan.spend((hosts.length + members.length) * STEPS_PER_ITEM);
  const wanted = new Map<string, number>();
  for (const { size } of members)
    for (const [resourceClass, amount] of size) wanted.set(resourceClass, amount + (wanted.get(resourceClass) ?? 0));
  return [...wanted].every(([resourceClass, amount]) => {
    let free = 0;
    for (const { host, usage } of hosts) {
      if (host.pools.some(({ supplies }) => supplies.has(resourceClass))) return true;
      const { capacity = 0, used = 0 } = usage.get(resourceClass) ?? {};
      free += Math.max(0, capacity - used);
    }
    return amount <= free;
  });
}
