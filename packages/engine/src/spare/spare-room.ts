// The policy `spare`. Schedulers ask here before they claim, and placement-state asks again before it commits.
import { describeLoss, formatCount, formatList, type Reason } from '@berth/api';
import { sumOf } from '@berth/base';
import type { Fleet, Host, Needs, SpareRoomListener, Stay, StayChanges } from '@berth/state';
import type { Kind } from './kinds.ts';
import { hardestFirst } from './kinds.ts';
import { type PlannerOptions, RestartPlanner } from './planner.ts';
import type { RestartPlan } from './restart-plan.ts';

/** The cost of taking planned room. It rises towards 1 on a host where the plans have been unable to do without it. */
const HELD_COST = 0.5;

/** Why some changes would break the spare room. */
export interface SpareShortfall {
  readonly reason: Reason;
  /** The hosts on which the new instances would probably do the same. */
  readonly avoid: readonly string[];
}

/** The restart plans of one fleet. They follow its changes, and are made again by every process that needs them. */
export class SpareRoom implements SpareRoomListener {
  readonly planner: RestartPlanner;
  readonly #fleet: Fleet;

  private constructor(fleet: Fleet, options: PlannerOptions) {
    this.#fleet = fleet;
    this.planner = new RestartPlanner(fleet, options);
  }

  /** Brings the plans up to date, and calls `pause` between the steps. Returns undefined without the policy. */
  static of(fleet: Fleet, pause?: () => void): SpareRoom | undefined {
    for (;;) {
      const room = SpareRoom.#attachedTo(fleet);
      while (room?.planner.step()) pause?.();
      if (!room?.planner.isOutdated) return room;
    }
  }

  /** Does a part of the work of `of`. Returns false if there was none. */
  static step(fleet: Fleet): boolean {
    const room = SpareRoom.#attachedTo(fleet);
    return room !== undefined && (room.planner.step() || room.planner.isOutdated);
  }

  static #attachedTo(fleet: Fleet): SpareRoom | undefined {
    const { spare, preemption } = fleet.policy;
    const known = fleet.spareRoom as SpareRoom | undefined;
    const options = spare && { level: spare.level ?? 'host', count: spare.count ?? 1, coversAll: !preemption };
    if (known && options && known.planner.isFor(options)) return known;
    const room = options && new SpareRoom(fleet, options);
    fleet.spareRoom = room;
    for (const { isHeld, tree } of known?.planner.sites.all() ?? []) if (isHeld) fleet.markChanged(tree.root);
    return room;
  }

  count(stay: Stay, delta: 1 | -1): void {
    this.planner.count(stay, delta);
  }

  costOn({ name }: Host, { totals }: Needs): number {
    const site = this.planner.sites.get(name);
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
    return this.planner.tryChanges(changes, (plan) => this.#describe(plan, changes.added));
  }

  #describe(plan: RestartPlan, added: readonly Stay[]): SpareShortfall {
    const { sites } = this.planner;
    const { domains } = plan.loss;
    const hosts = [...new Set(added.flatMap(({ host }) => sites.get(host ?? '') ?? []))];
    const lost = domains.filter((domain) => hosts.some((site) => site.domain === domain));
    const crowded = hosts.filter(({ counters }) => counters.some(({ publishedPeak, room }) => publishedPeak > room));
    const avoid = lost.length > 0 ? lost.flatMap((domain) => domain.hosts) : crowded.length > 0 ? crowded : hosts;
    for (const site of lost.length > 0 ? [] : avoid) {
      site.failures += 1;
      this.#fleet.markChanged(site.tree.root);
    }
    const own = new Set(added.flatMap((stay) => lost.map((domain) => this.planner.kindOf(stay, domain))));
    const stranded = hardestFirst([...plan.unsettled].filter((kind) => plan.lackOf(kind) > 0));
    // A tenant learns nothing of other work, or of where it is.
    const isDiscreet = added.some(({ definition }) => definition.tenant !== undefined);
    const names = domains.map((domain) => `${domain.level} ${domain.name}`);
    const when =
      names.length === 0
        ? 'instances have lost their hosts, and'
        : `after ${isDiscreet ? 'one such loss' : `the loss of ${formatList(names)}`},`;
    const isOwn = stranded.some((kind) => own.has(kind));
    const what = isDiscreet
      ? `${isOwn ? 'it' : 'other work'}`
      : `${formatCount(plan.missing, 'instance')} (${describeSize(stranded[0] as Kind)}${stranded.length > 1 ? ' at most' : ''})`;
    const hint = this.#fleet.policy.preemption ? '; preemptible work may use spare room' : '';
    const message =
      `it fits, but the policy keeps spare room for the loss of ${describeLoss(this.planner.options)}: ${when} ${what} would have no host to restart on` +
      `${isOwn ? this.#remarkOnRules(stranded.find((kind) => own.has(kind)) as Kind, plan) : ''}${hint}`;
    return { reason: { code: 'no-capacity', message }, avoid: avoid.map(({ tree }) => tree.name) };
  }

  /** Further hosts are no help to an instance whose own rules leave it no other. */
  #remarkOnRules({ shape, groups }: Kind, { loss }: RestartPlan): string {
    const others = this.planner.sites.inOrder.filter(({ domain }) => domain && !loss.domains.includes(domain));
    if (others.length === 0) return `, as the cell has no other ${this.planner.options.level}`;
    if (!others.some((site) => shape.admits(site))) return ', as no other host is in service and meets its conditions';
    const names = groups.map(({ membership }) => membership.name);
    return names.length > 0
      ? ` under the rules of ${names.length === 1 ? 'group' : 'groups'} ${formatList(names)}`
      : '';
  }
}

function describeSize({ shape }: Kind): string {
  return [...shape.needs.totals].map(([name, amount]) => `${amount} ${name}`).join(', ');
}

/** The reason to refuse the changes, if some loss would then strand more than it does now. */
export function checkSpareRoom(changes: StayChanges, fleet: Fleet): Reason | undefined {
  return SpareRoom.of(fleet)?.shortfallAfter(changes)?.reason;
}
