import { getOrInsert } from '@berth/base';
import { domainOf, type Fleet, movesBack, reportedLoadOf, type SharedRule } from '@berth/state';
import { type HostLoad, utilizationOf } from './fleet-load.ts';
import type { MovableInstance, MovePlan, PlannedMove } from './move-plan.ts';

/** Which hosts suit the rebalance's goal best. */
export type HostPreference = 'emptiest' | 'fullest';

/** Sorting or counting one item takes about this many steps of the budget. */
export const STEPS_PER_ITEM = 3;
const STEPS_PER_MEMBER = 300;

/** What the searches that mend group rules share: the destinations, and the limits on moves and work. */
export class MendingSearch {
  readonly plan: MovePlan;
  readonly fleet: Fleet;
  readonly #sign: 1 | -1;
  /** The schedulable hosts. Those with the lowest rank suit the goal best. */
  readonly #ranks = new Map<HostLoad, number>();
  readonly #bestFirst: HostLoad[];
  readonly #domains = new Map<string, Map<string, HostLoad[]>>();
  #movesLeft: number;

  constructor(plan: MovePlan, fleet: Fleet, preference: HostPreference, maxMoves: number) {
    this.plan = plan;
    this.fleet = fleet;
    this.#sign = preference === 'emptiest' ? 1 : -1;
    this.#movesLeft = maxMoves;
    for (const load of plan.loads.all) if (!load.host.root.unavailableReason) this.#rank(load);
    this.#bestFirst = [...this.#ranks.keys()].sort((a, b) => this.#rankOf(a) - this.#rankOf(b));
  }

  get movesLeft(): number {
    return this.#movesLeft;
  }

  get isOutOfBudget(): boolean {
    return this.plan.budgetUsed >= 1;
  }

  get isOver(): boolean {
    return this.#movesLeft === 0 || this.isOutOfBudget;
  }

  /** The schedulable hosts, best for the goal first. */
  get hosts(): readonly HostLoad[] {
    return this.#bestFirst;
  }

  /** The schedulable hosts of each domain. The domains whose hosts suit the goal best come first. */
  domainsAt(level: string): ReadonlyMap<string, readonly HostLoad[]> {
    return getOrInsert(this.#domains, level, () => {
      const domains = new Map<string, HostLoad[]>();
      for (const load of this.#bestFirst) {
        const domain = domainOf(load.host, level);
        if (domain !== undefined) getOrInsert(domains, domain, () => []).push(load);
      }
      return domains;
    });
  }

  /** Sorts the hosts for the goal, by their load with the moves that are being tried. */
  bestFirst(hosts: readonly HostLoad[]): HostLoad[] {
    this.plan.spend(hosts.length * STEPS_PER_ITEM);
    return hosts
      .map((load) => ({ load, rank: this.#sign * utilizationOf(load) }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ load }) => load);
  }

  /** The members that may move, largest first, so that a small one doesn't take the only room of a large one. */
  membersOf(rule: SharedRule): MovableInstance[] {
    const { loads } = this.plan;
    const members = this.plan.movablesAmong(this.fleet.groups.instances(rule));
    this.plan.spend(this.plan.groups.tallyOf(rule).members * STEPS_PER_MEMBER);
    return members.sort((a, b) => loads.normalizedSizeOf(b.size) - loads.normalizedSizeOf(a.size));
  }

  /**
   * The member's possible moves to `hosts`, in that order, except that moves which give something up come last. A hard
   * rule is worth any preference. A soft rule is worth no other group's rule, no hot host, no return to a host
   * that the member has relieved, and only costs below its own weight.
   */
  *movesOf(member: MovableInstance, hosts: Iterable<HostLoad>, rule: SharedRule): Generator<PlannedMove, undefined> {
    const { plan } = this;
    const weight = this.fleet.policy.costs.group;
    const withLoss: Array<{ to: HostLoad; loss: number }> = [];
    for (const to of hosts) {
      if (this.isOutOfBudget) return;
      if (!plan.mightTake(member, to)) continue;
      const worsensGroup = plan.groups.isWorsenedBy(plan.needsOf(member), member.from.host, to.host, rule);
      const turnsHot = reportedLoadOf(to.host.root) && plan.measured?.staysCool(member, to) === false;
      const harmsLoad = turnsHot || (plan.measured && movesBack(member.instance, to.host.root, false));
      const loss = plan.costRise(member, to) + (worsensGroup ? weight : 0) + (harmsLoad ? weight || 1 : 0);
      const move = loss === 0 && plan.place(member, to);
      if (move) yield move;
      else if (loss > 0 && (!rule.soft || loss < weight)) withLoss.push({ to, loss });
    }
    for (const { to } of withLoss.sort((a, b) => a.loss - b.loss)) {
      const move = !this.isOutOfBudget && plan.place(member, to);
      if (move) yield move;
    }
  }

  /** Makes the plan's moves final, as many of them as `maxMoves` still allows. */
  keep(): void {
    const { plan } = this;
    for (const move of plan.moves.slice(this.#movesLeft)) plan.remove(move);
    this.#movesLeft -= plan.length;
    for (const { movable, to } of plan.moves) for (const load of [movable.from, to]) this.#reorder(load);
    plan.keep();
  }

  #reorder(load: HostLoad): void {
    if (!this.#ranks.has(load)) return;
    const hosts = this.#bestFirst;
    hosts.splice(hosts.indexOf(load), 1);
    this.#rank(load);
    const rank = this.#rankOf(load);
    const next = hosts.findIndex((other) => this.#rankOf(other) > rank);
    hosts.splice(next < 0 ? hosts.length : next, 0, load);
    this.plan.spend(hosts.length / 2);
  }

  #rank(load: HostLoad): void {
    this.#ranks.set(load, this.#sign * utilizationOf(load));
  }

  #rankOf(load: HostLoad): number {
    return this.#ranks.get(load) as number;
  }
}
