import { type Steps, sumOf } from '@berth/base';
import type { Batch, Job, JointPlan } from '@berth/engine';
import { packAll } from '@berth/solver';
import {
  type Arrangement,
  assumeArrangement,
  type Consumer,
  type Fleet,
  freeCapacity,
  moverOf,
  type Task,
  TentativeChanges,
  withPlacements,
} from '@berth/state';
import type { SchedulingContext } from '../decisions/decide.ts';

type Unit = readonly Task[];

/** For each class, how much capacity would be left if all the jobs were placed. */
type Slack = ReadonlyMap<string, number>;

/** A failed search takes up to a second, and every finished move of a drain would repeat it with no better chance. */
const slackAtFailure = new WeakMap<Consumer, Slack>();

/**
 * Asks the solver to fit the units that the engine's search gave up on, by rearranging those that were planned in free
 * capacity. If they don't all fit, it tries without the priorities below the first undecided unit's.
 */
export function* withUndecidedPacked(plan: JointPlan, scheduling: SchedulingContext): Steps<readonly Arrangement[]> {
  const [first] = plan.undecided;
  if (!first) return plan.arrangements;
  const free = plan.arrangements.filter(({ victims }) => victims.length === 0);
  const all = [...free.map(({ tasks }) => tasks), ...plan.undecided];
  const urgent = all.filter((unit) => priorityOfUnit(unit) >= priorityOfUnit(first));
  return (
    (yield* repack(all, plan, scheduling)) ??
    (urgent.length < all.length ? yield* repack(urgent, plan, scheduling) : undefined) ??
    plan.arrangements
  );
}

/**
 * The plan's other arrangements are kept. Those in free capacity have a lower priority, so they may become outdated.
 */
function* repack(
  units: readonly Unit[],
  { arrangements, undecided }: JointPlan,
  { fleet, engine }: SchedulingContext,
): Steps<Arrangement[] | undefined> {
  const tasks = units.flat();
  const consumers = new Set(tasks.map(({ consumer }) => consumer));
  const others = arrangements.filter((each) => !consumers.has(each.tasks[0]?.consumer));
  const free = arrangements.flatMap((each) => (each.victims.length === 0 ? each.tasks : []));
  const planned = new Map(free.map(({ consumer, placements }) => [consumer, placements]));
  const start = tasks.map(({ consumer }) => planned.get(consumer)?.map((each, instance) => ({ ...each, instance })));
  const involved = [...consumers, ...others.flatMap(({ victims }) => victims)];
  const withJobs = <Result>(work: (batch: Omit<Batch, 'budgetMs'>) => Result): Result | undefined =>
    TentativeChanges.whatIf(fleet, (tentative) => {
      if (involved.some((consumer) => consumer && !fleet.isCounted(consumer))) return undefined;
      for (const each of others) if (each.victims.length > 0) assumeArrangement(each, tentative);
      const jobs = tasks.map((task, index) => jobOf(task, start[index]?.[0]?.host, tentative));
      return work({ jobs, fleet, engine });
    });
  const slack = withJobs(({ jobs }) => slackOf(jobs, fleet)) ?? new Map<string, number>();
  const leftOut = undecided.flat().flatMap(({ consumer }) => (consumer && consumers.has(consumer) ? consumer : []));
  const hasMoreSlack = (consumer: Consumer): boolean =>
    [...slack].some(([name, amount]) => amount > (slackAtFailure.get(consumer)?.get(name) ?? Number.NEGATIVE_INFINITY));
  if (!leftOut.some(hasMoreSlack)) return undefined;
  const solution = yield* packAll(withJobs, start);
  // A search that a change of the fleet has spoilt says nothing about the next.
  if (!solution && withJobs(() => true)) for (const consumer of leftOut) slackAtFailure.set(consumer, slack);
  if (!solution) return undefined;
  const placements = new Map(tasks.map((task, index) => [task, solution[index] ?? []]));
  const packed = units.map((unit) => unit.map((task) => withPlacements(task, placements.get(task) ?? [])));
  return [...packed.map((placed) => ({ tasks: placed, victims: [] })), ...others];
}

function slackOf(jobs: readonly Job[], fleet: Fleet): Slack {
  const providers = [...fleet.providers()].filter(({ unavailableReason }) => !unavailableReason);
  const slack = new Map<string, number>();
  for (const { needs, count } of jobs) {
    for (const [name, amount] of needs.totals) {
      const free = slack.get(name) ?? sumOf(providers, (provider) => Math.max(0, freeCapacity(provider, name, needs)));
      slack.set(name, free - amount * count);
    }
  }
  return slack;
}

/** The solver knows only new instances, so a mover's source leaves its groups, or its host if it is to stay there. */
function jobOf(task: Task, plannedHost: string | undefined, tentative: TentativeChanges): Job {
  const { needs, instances, consumer } = task;
  const mover = moverOf(task);
  if (consumer) tentative.unreserve(consumer);
  if (!mover) return { needs, count: instances.length };
  const staysOnHost = needs.sourceHost === undefined && (plannedHost ?? mover.host) === mover.host;
  tentative.remove([mover]);
  if (staysOnHost) tentative.hold(needs.shares?.allocations ?? {});
  else tentative.add(mover, []);
  return {
    needs: { ...needs, ...(staysOnHost ? { targetHosts: [mover.host] } : { sourceHost: mover.host }) },
    count: 1,
  };
}

function priorityOfUnit(unit: Unit): number {
  return Math.max(...unit.map(({ needs }) => needs.rank.priority));
}
