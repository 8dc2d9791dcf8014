import type { Context } from '@berth/base';
import type { Job, JointPlan } from '@berth/engine';
import {
  type Arrangement,
  assumeArrangement,
  byQueueOrder,
  type Consumer,
  moverOf,
  type Task,
  TentativeChanges,
  withPlacements,
} from '@berth/state';
import { type BatchPlannerDeps, runSolver } from '../decisions/batch-planner.ts';

/**
 * Gives the solver the units that were planned in free capacity, and those that the engine's search gave up on. Returns
 * the solver's arrangements if they are better, and otherwise the plan's. Never rejects.
 */
export async function improvedBySolver(
  plan: JointPlan,
  deps: BatchPlannerDeps,
  context: Context,
): Promise<readonly Arrangement[]> {
  const { fleet } = deps.scheduling;
  const free = plan.arrangements.filter(({ victims }) => victims.length === 0);
  const units = [...free.map(({ tasks }) => tasks), ...plan.undecided];
  const tasks = units.flat().sort((a, b) => byQueueOrder(a.needs.rank, b.needs.rank));
  const open = new Set(tasks.map(({ consumer }) => consumer));
  const evicting = plan.arrangements.filter(({ victims }) => victims.length > 0);
  const tentative = new TentativeChanges(fleet);
  const undo = (): void => tentative.undo();
  for (const each of evicting) if (!open.has(each.tasks[0]?.consumer)) assumeArrangement(each, tentative);
  const hosts = new Map(free.flatMap((each) => each.tasks.map((task) => [task.consumer, task.placements[0]?.host])));
  const jobs = tasks.map((task) => jobOf(task, hosts.get(task.consumer), tentative));
  context.signal.addEventListener('abort', undo);
  const solver = fleet.policy.solver === 'greedy' ? 'milp' : fleet.policy.solver;
  const solution = await runSolver(solver, jobs, deps, context).finally(undo);
  context.signal.removeEventListener('abort', undo);

  const placements = new Map(tasks.map((task, index) => [task, solution[index]]));
  const solved = units
    .filter((unit) => unit.every((task) => placements.get(task)))
    .map((unit) => ({ tasks: unit.map((task) => withPlacements(task, placements.get(task) ?? [])), victims: [] }));
  if (!isBetter(consumersIn(solved), consumersIn(free), tasks)) return plan.arrangements;
  const placed = consumersIn(solved);
  return [...solved, ...evicting.filter(({ tasks: [first] }) => !placed.has(first?.consumer))];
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

function consumersIn(arrangements: readonly Arrangement[]): Set<Consumer | undefined> {
  return new Set(arrangements.flatMap(({ tasks }) => tasks.map(({ consumer }) => consumer)));
}

/** Whether, at the highest priority at which they differ, the first set has all of the second. `tasks` are in order. */
function isBetter(a: ReadonlySet<unknown>, b: ReadonlySet<unknown>, tasks: readonly Task[]): boolean {
  const differing = tasks.filter(({ consumer }) => a.has(consumer) !== b.has(consumer));
  const highest = differing.filter(({ needs }) => needs.rank.priority === differing[0]?.needs.rank.priority);
  return highest.length > 0 && highest.every(({ consumer }) => a.has(consumer));
}
