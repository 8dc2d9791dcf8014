// `maxMoving` bounds how many members of a workload or a group are out of service when Berth moves one.
import { type Definition, formatList, type Reason } from '@berth/api';
import { getOrInsert } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { workloadKey, workloadNameOf } from '../formats/keys.ts';
import { membershipsOf } from '../model/groups.ts';
import { hardAffinitiesOf } from '../model/needs.ts';
import { type Consumer, instanceNumbersIn } from '../model/occupants.ts';
import { isOnSilentHost } from './eviction.ts';

export interface MoveBudget {
  readonly key: string;
  /** Such as "group web". */
  readonly owner: string;
  readonly limit: number;
  /** An `update` changes a workload's budget, but not a group's. */
  readonly mayBeRaised: boolean;
  members(): Iterable<Consumer>;
}

/** Why a move may not start yet. */
export interface BudgetHold {
  /** No move or start that ends will free the budget: it is too small, or used up by members that wait or are silent. */
  readonly isStalled: boolean;
  readonly reason: Reason;
}

/** The workload's own budget, and those of its groups. A group has the smallest value that any member gives. */
export function moveBudgetsOf(workload: string, definition: Definition | undefined, fleet: Fleet): MoveBudget[] {
  if (!definition?.groups && definition?.maxMoving === undefined) return [];
  const own = {
    key: workloadKey(workload),
    owner: workloadNameOf(workload),
    limit: definition.maxMoving ?? Number.POSITIVE_INFINITY,
    mayBeRaised: true,
    members: () =>
      [fleet.workload(workload)].flatMap((it) => (it ? [...it.instances.values(), ...it.waits.values()] : [])),
  };
  const ofGroups = membershipsOf(definition).map((membership) => ({
    key: membership.group,
    owner: `group ${membership.name}`,
    limit: fleet.groups.maxMoving(membership),
    mayBeRaised: false,
    members: () => [...fleet.groups.instances(membership), ...fleet.waitsInGroup(membership)],
  }));
  return [own, ...ofGroups].filter(({ limit }) => Number.isFinite(limit));
}

/** The use of the budgets at one moment. Each is counted once, so make a new one when the fleet has changed. */
export class MoveBudgets {
  readonly #fleet: Fleet;
  readonly #byWorkload = new Map<string, MoveBudget[]>();
  readonly #unavailable = new Map<string, Set<Consumer>>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  of({ workload }: Consumer): MoveBudget[] {
    const fleet = this.#fleet;
    return getOrInsert(this.#byWorkload, workload, () => moveBudgetsOf(workload, fleet.definitionOf(workload), fleet));
  }

  /** What keeps these instances from starting to move as one. A mover that is itself starting counts once. */
  holdOn(movers: readonly InstanceEntity[]): BudgetHold | undefined {
    const holds = this.#wantedBy(movers).flatMap(({ budget, count }) => this.#holdBy(budget, count, movers) ?? []);
    return holds.find(({ isStalled }) => isStalled) ?? holds[0];
  }

  /** Whether these are instances that can never move as one. A restart, with those that go along, has no budget. */
  areExceededBy(consumers: readonly Consumer[]): consumers is readonly InstanceEntity[] {
    if (consumers.length < 2 || consumers.some(({ type }) => type === 'wait')) return false;
    return this.#wantedBy(consumers).some(({ budget, count }) => count > budget.limit);
  }

  /** Counts a move that has begun since this was made. */
  count(mover: InstanceEntity): void {
    for (const budget of this.of(mover)) this.#unavailableIn(budget).add(mover);
  }

  #wantedBy(movers: readonly Consumer[]): Array<{ budget: MoveBudget; count: number }> {
    const wanted = new Map<string, { budget: MoveBudget; count: number }>();
    for (const budget of movers.flatMap((mover) => this.of(mover)))
      getOrInsert(wanted, budget.key, () => ({ budget, count: 0 })).count += 1;
    return [...wanted.values()];
  }

  #holdBy(budget: MoveBudget, wanted: number, movers: readonly InstanceEntity[]): BudgetHold | undefined {
    const hold = (cause: string, remedies: readonly string[] = []): BudgetHold => {
      const all = remedies.length > 0 && budget.mayBeRaised ? [...remedies, 'raise maxMoving'] : remedies;
      const advice = all.length > 0 ? `; ${all.join(', or ')}` : '';
      const message = `${budget.owner} has maxMoving ${budget.limit}, and ${cause}${advice}`;
      return { isStalled: remedies.length > 0, reason: { code: 'move-budget', message } };
    };
    const allowed = budget.limit - wanted;
    if (allowed < 0)
      return hold(`a hard affinity rule lets ${wanted} of its instances move only together`, ['move them yourself']);
    const others: Consumer[] = [];
    const remedies = new Set<string>();
    let [used, lasting] = [0, 0];
    for (const member of this.#unavailableIn(budget)) {
      const remedy = this.#remedyFor(member);
      // Those that need a remedy come first, so the rest can't change the answer.
      if (used > allowed && (!remedy || lasting > allowed)) break;
      if (member.type === 'instance' ? movers.includes(member) : this.#follows(member, movers)) continue;
      others.push(member);
      used += instanceNumbersIn(member).length;
      if (!remedy) continue;
      lasting += instanceNumbersIn(member).length;
      remedies.add(remedy);
    }
    if (used <= allowed) return undefined;
    return hold(formatList(others.map((member) => this.#describe(member))), lasting > allowed ? [...remedies] : []);
  }

  /** For a member that may count for any length of time. */
  #remedyFor(member: Consumer): string | undefined {
    if (this.#fleet.isPlacedTentatively(member)) return undefined;
    if (member.type === 'wait') return 'make room for what waits, or release it';
    return !member.move && isOnSilentHost(member, this.#fleet) ? 'bring the silent host back, or fence it' : undefined;
  }

  /** A wait in a mover's hard affinity group can only be placed where the group goes, so it must not keep it there. */
  #follows({ workload }: Consumer, movers: readonly InstanceEntity[]): boolean {
    const groupsOf = (key: string): string[] =>
      hardAffinitiesOf(this.#fleet.definitionOf(key) ?? {}).map(({ group }) => group);
    return groupsOf(workload).some((group) => movers.some((mover) => groupsOf(mover.workload).includes(group)));
  }

  #unavailableIn(budget: MoveBudget): Set<Consumer> {
    const counts = (member: Consumer): boolean =>
      member.type === 'wait'
        ? member.startAt === undefined
        : member.state === 'starting' ||
          member.move !== undefined ||
          this.#fleet.isPlacedTentatively(member) ||
          isOnSilentHost(member, this.#fleet);
    const rankOf = (member: Consumer): number => Number(!this.#remedyFor(member));
    return getOrInsert(this.#unavailable, budget.key, () => {
      const members = [...budget.members()].filter(counts);
      return new Set(members.sort((a, b) => rankOf(a) - rankOf(b) || byName(a, b)));
    });
  }

  #describe(member: Consumer): string {
    const label = `${workloadNameOf(member.workload)} #${instanceNumbersIn(member)[0]}`;
    if (member.type === 'wait') return `${label} is waiting for a host`;
    if (this.#remedyFor(member)) return `${label} is on ${member.host}, which is silent`;
    return `${label} is ${member.state === 'starting' && !member.move ? 'starting' : 'moving'}`;
  }
}

function byName(a: Consumer, b: Consumer): number {
  if (a.workload !== b.workload) return a.workload < b.workload ? -1 : 1;
  return (instanceNumbersIn(a)[0] ?? 0) - (instanceNumbersIn(b)[0] ?? 0);
}
