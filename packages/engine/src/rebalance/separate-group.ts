// Mending an anti-affinity or partition rule.
import { getOrInsert, type Steps } from '@berth/base';
import { domainOf, type GroupMembership, type SharedRule } from '@berth/state';
import type { HostLoad } from './fleet-load.ts';
import { type MendingSearch, STEPS_PER_ITEM } from './mending-search.ts';
import type { MovableInstance } from './move-plan.ts';

/** The members of one partition in one domain that haven't been tried yet. They all break the rule equally. */
interface Neighbours {
  readonly domain: string | undefined;
  readonly membership: GroupMembership;
  readonly members: MovableInstance[];
}

/**
 * Repeatedly moves the member that breaks the rule most to where it breaks it least. Each move lowers the sum of the
 * members' violations, so no later rebalance undoes it.
 */
export function* separateGroup(rule: SharedRule, search: MendingSearch): Steps {
  const { plan } = search;
  yield;
  const tally = plan.groups.tallyOf(rule);
  const violationsOf = ({ domain, membership }: Neighbours): number =>
    tally.violationsOfMemberIn(domain, membership.partition);
  // A spread with more members than domains is always broken, but usually as even as it can be already.
  if (rule.policy === 'anti-affinity') {
    const worst = tally.domains.reduce((most, domain) => Math.max(most, tally.violationsOfMemberIn(domain, '')), 0);
    if (violationCountsBelow(worst, { ...rule, partition: '' }, search).length === 0) return;
  }
  const untried = new Set(neighboursOf(rule, search));
  while (untried.size > 0 && !search.isOver) {
    yield;
    plan.spend(untried.size * STEPS_PER_ITEM);
    const worst = [...untried].reduce((most, next) => (violationsOf(next) > violationsOf(most) ? next : most));
    if (violationsOf(worst) === 0) return;
    const better = violationCountsBelow(violationsOf(worst), worst.membership, search);
    // The members of a spread all have the same choice, so if the worst can't do better, none can.
    if (better.length === 0 && rule.policy === 'anti-affinity') return;
    const member = worst.members.shift() as MovableInstance;
    if (better.length === 0 || worst.members.length === 0) untried.delete(worst);
    for (const violations of better) {
      const move = search.movesOf(member, hostsWith(violations, worst.membership, search), rule).next().value;
      if (!move) continue;
      plan.add(move);
      search.keep();
      break;
    }
  }
}

function neighboursOf(rule: SharedRule, search: MendingSearch): Iterable<Neighbours> {
  const byPlace = new Map<string, Neighbours>();
  for (const member of search.membersOf(rule)) {
    const domain = domainOf(member.from.host, rule.level);
    const membership = search.plan.needsOf(member).memberships.find(({ group }) => group === rule.group);
    if (!membership) continue;
    const place = JSON.stringify([domain, membership.partition]);
    getOrInsert(byPlace, place, () => ({ domain, membership, members: [] })).members.push(member);
  }
  return byPlace.values();
}

/** The violation counts below `limit` that some domain offers, lowest first. Only a soft spread accepts any but 0. */
function violationCountsBelow(limit: number, membership: GroupMembership, search: MendingSearch): number[] {
  const { groups } = search.fleet;
  const [all, occupied] = [search.domainsAt(membership.level), groups.domains(membership)];
  search.plan.spend(occupied.size * STEPS_PER_ITEM);
  const counts = [...occupied.keys()]
    .filter((each) => all.has(each))
    .map((each) => groups.violationsIn(membership, each));
  if (counts.length < all.size) counts.push(0);
  const bound = membership.soft && membership.policy === 'anti-affinity' ? limit : 1;
  return [...new Set(counts)].filter((count) => count < bound).sort((a, b) => a - b);
}

function* hostsWith(violations: number, membership: GroupMembership, search: MendingSearch): Generator<HostLoad> {
  for (const load of search.hosts) {
    search.plan.spend(STEPS_PER_ITEM);
    if (search.fleet.groups.violations(membership, load.host) === violations) yield load;
  }
}
