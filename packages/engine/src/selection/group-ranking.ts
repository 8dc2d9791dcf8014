// A request's groups and host lists are applied while the ranking of its shape is walked. A large group makes that walk
// pass over ever more hosts for each member. Its requests then get this ranking, which holds those rules itself.
import { byName, type Constraint, type GroupMembership, type Host, isHardAffinity, type Needs } from '@berth/state';
import { groupCost, groupCostOf } from '../costs/preferences.ts';
import { type Candidate, type PlacementContext, shapeKeyOf } from '../scoring/candidates.ts';
import { filterAndScore, type RuleSet, type SchedulingProfile } from '../scoring/profile.ts';
import type { DomainIndex } from './domain-index.ts';
import type { HostTable } from './host-table.ts';
import { Ranking } from './ranking.ts';
import type { CacheEntry } from './shape-cache.ts';
import { EXCLUDED, TournamentTree } from './tournament-tree.ts';

/** A rule by host changes for a host only when that host changes, so it is cached like any rule about usage. */
const isByHost = (membership: GroupMembership): boolean => membership.level === 'host' && !isHardAffinity(membership);
/** The other rules give the same answer for all hosts of a domain. A hard affinity by host has one candidate anyway. */
const isByDomain = ({ level }: GroupMembership): boolean => level !== 'host';

const costByHost = groupCostOf(isByHost);
const costByDomain = groupCostOf(isByDomain);

/** A domain's candidates in order of cost, and what the groups add to the cost of each. */
export interface RankedDomain {
  /** No candidate of this domain or of a later one precedes it. It includes `extraCost`. */
  readonly best: Pick<Candidate, 'cost' | 'host'>;
  readonly extraCost: number;
  readonly candidates: Iterable<Candidate>;
}

/** The context to use with a `GroupRanking`. Its shape includes the rules by host and the host lists. */
export function groupContextOf(context: PlacementContext): PlacementContext {
  const { needs } = context;
  const byHost = needs.memberships.filter(isByHost);
  const rules = byHost.map((each) => stateOf(each, context));
  const shapeKey = `${JSON.stringify([rules, levelsOf(needs)])} ${listsKeyOf(needs)} ${shapeKeyOf(context)}`;
  return { ...context, profile: withRulesByHost(context.profile, { ...needs, memberships: byHost }), shapeKey };
}

/** The first member of an affinity group, placed or reserved, changes the cost of every other host. */
function stateOf(group: GroupMembership, { needs, fleet }: PlacementContext): unknown {
  if (group.policy !== 'affinity') return group;
  return [group, fleet.groups.domains(group).size > 0, fleet.reservations.placesIn(group, needs)];
}

const listsKeys = new WeakMap<object, string>();

export function listsKeyOf({ definition: { hosts } }: Needs): string {
  if (!hosts) return '';
  if (!listsKeys.has(hosts)) listsKeys.set(hosts, JSON.stringify(hosts));
  return listsKeys.get(hosts) as string;
}

function levelsOf({ memberships }: Needs): string[] {
  return [...new Set(memberships.filter(isByDomain).map(({ level }) => level))].sort();
}

function withRulesByHost(profile: SchedulingProfile, byHost: Needs): SchedulingProfile {
  const { steady, volatile, perRequest } = profile;
  const groupCosts = perRequest.costs.filter(({ cost }) => cost === groupCost);
  return {
    ...profile,
    steady: { ...steady, constraints: [...named('hosts', perRequest), ...steady.constraints] },
    volatile: {
      constraints: [...volatile.constraints, ...groupsConstraintFor(byHost, perRequest)],
      costs: [...volatile.costs, ...groupCosts.map(({ weight }) => ({ cost: costByHost, weight }))],
    },
    perRequest: {
      ...perRequest,
      costs: perRequest.costs.map((each) => (each.cost === groupCost ? { ...each, cost: costByDomain } : each)),
    },
  };
}

function named(name: string, { constraints }: RuleSet): Constraint[] {
  return constraints.filter((constraint) => constraint.name === name);
}

/** The `groups` constraint, for only the memberships of these needs. */
function groupsConstraintFor(needs: Needs, rules: RuleSet): Constraint[] {
  return named('groups', rules).map((rule) => ({
    ...rule,
    admits: (host, _, fleet) => rule.admits(host, needs, fleet),
  }));
}

/** A ranking for each domain, and the domains in the order of their best candidates under the request's groups. */
export class GroupRanking implements CacheEntry {
  readonly #table: HostTable;
  readonly #levels: readonly string[];
  readonly #domains: DomainIndex;
  readonly #ranking: Ranking;
  readonly #order: TournamentTree;
  /** By domain: the host that its key in `#order` is for, and the cost from the groups, or NaN if that is unknown. */
  readonly #bestHosts: Host[] = [];
  readonly #extraCosts: Float64Array;
  readonly #outdated = new Set<number>();
  /** The groups that `#extraCosts` are for. */
  #groupsKey: string | undefined;
  #position = 0;

  constructor(table: HostTable, needs: Needs) {
    this.#table = table;
    this.#levels = levelsOf(needs);
    this.#domains = table.domainsBy(this.#levels);
    this.#ranking = new Ranking(table, this.#domains, (domain) => this.#outdated.add(domain));
    this.#extraCosts = new Float64Array(this.#domains.count);
    const hosts = this.#bestHosts;
    this.#order = new TournamentTree(this.#domains.count, (a, b) => byName(hosts[a] as Host, hosts[b] as Host) < 0);
  }

  get bytes(): number {
    return this.#ranking.bytes;
  }

  get isInvalid(): boolean {
    return this.#ranking.isInvalid || this.#domains !== this.#table.domainsBy(this.#levels);
  }

  /** Yields the domains that the groups allow, best first. The fleet must not change meanwhile. */
  *inOrder(context: PlacementContext): Generator<RankedDomain> {
    const order = this.#order;
    this.#catchUp(context);
    while (order.minKey !== EXCLUDED) {
      const domain = order.minSlot;
      const best = { cost: order.minKey, host: this.#bestHosts[domain] as Host };
      this.#outdated.add(domain);
      yield { best, extraCost: this.#extraCosts[domain] as number, candidates: this.#ranking.inOrder(context, domain) };
      order.set(domain, EXCLUDED);
    }
  }

  #catchUp(context: PlacementContext): void {
    const { needs, fleet, profile } = context;
    const byDomain = { ...needs, memberships: needs.memberships.filter(isByDomain) };
    this.#forgetExtraCosts(byDomain, context);
    this.#ranking.catchUp(context);
    for (const domain of this.#outdated) this.#ranking.evaluateUnbounded(domain, context);
    const constraints = groupsConstraintFor(byDomain, profile.perRequest);
    const rules = { constraints, costs: profile.perRequest.costs.filter(({ cost }) => cost === costByDomain) };
    const isBulk = this.#outdated.size > this.#domains.count / 4;
    for (const domain of this.#outdated) {
      const best = this.#ranking.bestIn(domain);
      if (best && Number.isNaN(this.#extraCosts[domain]))
        this.#extraCosts[domain] = filterAndScore(rules, best.host, needs, fleet);
      const key = best ? best.cost + (this.#extraCosts[domain] as number) : EXCLUDED;
      // The host breaks ties, so the tree must not hold the domain while its host changes.
      if (!isBulk) this.#order.set(domain, EXCLUDED);
      if (best) this.#bestHosts[domain] = best.host;
      if (isBulk) this.#order.setDeferred(domain, key);
      else this.#order.set(domain, key);
    }
    if (isBulk) this.#order.rebuild();
    this.#outdated.clear();
  }

  /** A member that comes or goes changes its host, and affects only the hosts that share a domain with that one. */
  #forgetExtraCosts({ memberships }: Needs, context: PlacementContext): void {
    const { groups, policy } = context.fleet;
    const table = this.#table;
    const forget = (domain: number): void => {
      this.#extraCosts[domain] = Number.NaN;
      this.#outdated.add(domain);
    };
    const states = memberships.map((each) => stateOf(each, context));
    // Where a split affinity group takes members depends on all of its domains.
    const isLocal = !memberships.some((each) => isHardAffinity(each) && groups.domains(each).size > 1);
    const key = isLocal ? JSON.stringify([states, policy.costs.group]) : undefined;
    if (key === undefined || key !== this.#groupsKey) {
      for (let domain = 0; domain < this.#domains.count; domain++) forget(domain);
    } else {
      const changed = table.changesSince(this.#position);
      for (const level of this.#levels) {
        const wider = table.domainsBy([level]);
        for (const domain of new Set(changed.map((slot) => wider.domainAt[slot] as number))) {
          if (wider === this.#domains) forget(domain);
          else for (const slot of wider.slotsIn(domain)) forget(this.#domains.domainAt[slot] as number);
        }
      }
    }
    this.#groupsKey = key;
    this.#position = table.position;
  }
}
