// `maxMoving` bounds how many members of a workload or a group are moving, starting or waiting when Berth moves one.
import { type Definition, formatList, type Reason } from '@berth/api';
import { getOrInsert } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { workloadKey, workloadNameOf } from '../formats/keys.ts';
import { membershipsOf } from '../model/groups.ts';
import { hardAffinitiesOf } from '../model/needs.ts';
import { type Consumer, instanceNumbersIn } from '../model/occupants.ts';

export interface MoveBudget {
  readonly key: string;
  /** Such as "group web". */
  readonly owner: string;
  readonly limit: number;
  members(): Iterable<Consumer>;
}

/** Why a move may not start yet. */
export interface BudgetHold {
  /** Members that wait for a host use up the budget by themselves, so no timeout will free it. */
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
    members: () =>
      [fleet.workload(workload)].flatMap((it) => (it ? [...it.instances.values(), ...it.waits.values()] : [])),
  };
  const ofGroups = membershipsOf(definition).map((membership) => ({
    key: membership.group,
    owner: `group ${membership.name}`,
    limit: fleet.groups.maxMoving(membership),
    members: () => [...fleet.groups.instances(membership), ...fleet.waitsInGroup(membership)],
  }));
  return [own, ...ofGroups].filter(({ limit }) => Number.isFinite(limit));
}

/** The use of the budgets at one moment. Each is counted once, so make a new one when the fleet has changed. */
export class MoveBudgets {
  readonly #fleet: Fleet;
  readonly #unavailable = new Map<string, Set<Consumer>>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  of({ workload }: Consumer): MoveBudget[] {
    return moveBudgetsOf(workload, this.#fleet.definitionOf(workload), this.#fleet);
  }

  /**
   * What keeps these instances from starting to move as one. A mover that is itself starting counts once. If they are
   * more than a budget allows, they wait until no other member counts against it.
   */
  holdOn(movers: readonly InstanceEntity[]): BudgetHold | undefined {
    const wanted = new Map<string, { budget: MoveBudget; count: number }>();
    for (const budget of movers.flatMap((mover) => this.of(mover)))
      getOrInsert(wanted, budget.key, () => ({ budget, count: 0 })).count += 1;
    const holds = [...wanted.values()].flatMap(({ budget, count }) => this.#holdBy(budget, count, movers) ?? []);
    return holds.find(({ isStalled }) => isStalled) ?? holds[0];
  }

  /** Counts a move that has begun since this was made. */
  count(mover: InstanceEntity): void {
    for (const budget of this.of(mover)) this.#unavailableIn(budget).add(mover);
  }

  #holdBy(budget: MoveBudget, wanted: number, movers: readonly InstanceEntity[]): BudgetHold | undefined {
    const allowed = Math.max(0, budget.limit - wanted);
    const others: Consumer[] = [];
    let [used, waiting] = [0, 0];
    for (const member of this.#unavailableIn(budget)) {
      const isWaiting = member.type === 'wait' && !this.#fleet.isPlacedTentatively(member);
      // The waits come first, so the rest can't change the answer.
      if (used > allowed && (!isWaiting || waiting > allowed)) break;
      if (member.type === 'instance' ? movers.includes(member) : this.#follows(member, movers)) continue;
      others.push(member);
      used += instanceNumbersIn(member).length;
      if (isWaiting) waiting += member.instances.length;
    }
    if (used <= allowed) return undefined;
    const named = formatList(others.map((member) => this.#describe(member)));
    const remedy = waiting > allowed ? '; make room for what waits, release it, or raise maxMoving' : '';
    const message = `${budget.owner} has maxMoving ${budget.limit}, and ${named}${remedy}`;
    return { isStalled: waiting > allowed, reason: { code: 'move-budget', message } };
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
        : member.state === 'starting' || member.move !== undefined || this.#fleet.isPlacedTentatively(member);
    const rankOf = (member: Consumer): number =>
      Number(member.type === 'instance' || this.#fleet.isPlacedTentatively(member));
    return getOrInsert(this.#unavailable, budget.key, () => {
      const members = [...budget.members()].filter(counts);
      return new Set(members.sort((a, b) => rankOf(a) - rankOf(b) || byName(a, b)));
    });
  }

  #describe(member: Consumer): string {
    const label = `${workloadNameOf(member.workload)} #${instanceNumbersIn(member)[0]}`;
    if (member.type === 'wait') return `${label} is waiting for a host`;
    return `${label} is ${member.state === 'starting' && !member.move ? 'starting' : 'moving'}`;
  }
}

function byName(a: Consumer, b: Consumer): number {
  if (a.workload !== b.workload) return a.workload < b.workload ? -1 : 1;
  return (instanceNumbersIn(a)[0] ?? 0) - (instanceNumbersIn(b)[0] ?? 0);
}
