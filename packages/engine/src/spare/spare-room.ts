// The policy `spare`. For every loss that it names there is a plan, with a slot for each instance that the loss would
// take (planner.ts). Plans share their room, since one loss happens at a time. A request is admitted if the plans can be
// repaired around it. A plan is a proof that all fits, but the search for one may fail where another would succeed.
import { type Reason, spareLossOf } from '@berth/api';
import { sumOf } from '@berth/base';
import type { Fleet, Host, Needs, SpareRoomPlans, StayChanges } from '@berth/state';
import { explainShortfall } from './explain-shortfall.ts';
import { RestartPlanner } from './planner.ts';
import type { Site } from './sites.ts';

/** The cost of taking planned room. It rises towards 1 on a host where the plans have been unable to do without it. */
const HELD_COST = 0.5;

/** Why some changes would break the spare room. */
export interface SpareShortfall {
  readonly reason: Reason;
  /** The hosts on which the new instances would probably do the same. */
  readonly avoid: readonly string[];
}

/** The restart plans of one fleet. They follow its changes, and are made again by every process that needs them. */
export class SpareRoom implements SpareRoomPlans {
  /** Undefined without the policy. */
  planner: RestartPlanner | undefined;
  readonly #fleet: Fleet;

  private constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  static of(fleet: Fleet): SpareRoom {
    fleet.spareRoom ??= new SpareRoom(fleet);
    return fleet.spareRoom as SpareRoom;
  }

  /** Brings the plans up to date, and calls `pause` between the steps. */
  update(pause?: () => void): RestartPlanner | undefined {
    while (this.step()) pause?.();
    return this.planner;
  }

  /** Does a part of the work of `update`. Returns false if there was none. */
  step(): boolean {
    const { policy } = this.#fleet;
    if (!policy.spare && !this.planner) return false;
    const options = policy.spare && { ...spareLossOf(policy), coversAll: !policy.preemption };
    if (this.planner && options && this.planner.isFor(options)) return this.planner.step() || this.planner.isOutdated;
    for (const { isHeld, tree } of this.planner?.sites.all() ?? []) if (isHeld) this.#fleet.markChanged(tree.root);
    this.planner = options && new RestartPlanner(this.#fleet, options);
    return true;
  }

  check(changes: StayChanges): Reason | undefined {
    return this.shortfallAfter(changes)?.reason;
  }

  costOn({ name }: Host, { totals }: Needs): number {
    const site = this.planner?.sites.get(name);
    if (!site?.isHeld) return 0;
    if (site.failures > 0) return 1 - (1 - HELD_COST) / (1 + site.failures);
    for (const [resourceClass, amount] of totals) {
      const counters = site.countersOf(resourceClass);
      const free = sumOf(counters, ({ room, publishedPeak }) => Math.max(0, room - publishedPeak));
      if (counters.length > 0 && amount > free) return HELD_COST;
    }
    return 0;
  }

  shortfallAfter(changes: StayChanges): SpareShortfall | undefined {
    const planner = this.update();
    return planner?.tryChanges(changes, (plan) => {
      const hosts = [...new Set(changes.added.flatMap(({ host }) => planner.sites.get(host ?? '') ?? []))];
      const lost = plan.loss.domains.filter((domain) => hosts.some((site) => site.domain === domain));
      const avoid = lost.length > 0 ? lost.flatMap((domain) => domain.hosts) : this.#blame(hosts);
      const reason = explainShortfall(plan, changes.added, planner);
      return { reason, avoid: avoid.map(({ tree }) => tree.name) };
    });
  }

  /** The hosts where the new instances have taken planned room, or else all of theirs. */
  #blame(hosts: readonly Site[]): readonly Site[] {
    const crowded = hosts.filter(({ counters }) => counters.some(({ publishedPeak, room }) => publishedPeak > room));
    for (const site of crowded) {
      site.failures += 1;
      this.#fleet.markChanged(site.tree.root);
    }
    return crowded.length > 0 ? crowded : hosts;
  }
}
