// Decides what must be placed together with a wait or an instance that has to move.
import {
  type Arrangement,
  admitTentatively,
  arrangementOf,
  awaitsCleaning,
  type Consumer,
  type Fleet,
  gangWaitsWith,
  isWaitingBoot,
  MoveBudgets,
  mayEvictTogether,
  mayGoAlone,
  mayHaveVictims,
  pendingWith,
  type Task,
  TentativeChanges,
  taskOf,
  victimsForAdmission,
  withCompanions,
} from '@berth/state';
import type { Placer } from './placer.ts';
import { ArrangementSearch } from './search.ts';

/**
 * The tasks, and then ever more of their hard affinity groups' members (see `withCompanions`). A member that only goes
 * along has at most the tasks' priority, so that they can't evict through it what they couldn't evict themselves.
 */
export function* variantsOf(tasks: readonly Task[], fleet: Fleet): Generator<readonly Task[]> {
  const first = tasks.flatMap(({ consumer }) => consumer ?? []);
  const highest = Math.max(...tasks.map(({ needs }) => needs.rank.priority));
  const companionTaskOf = (companion: Consumer): Task => {
    const task = taskOf(companion, fleet);
    const { rank } = task.needs;
    return { ...task, needs: { ...task.needs, rank: { ...rank, priority: Math.min(rank.priority, highest) } } };
  };
  for (const consumers of withCompanions(first, fleet))
    yield [...tasks, ...consumers.slice(first.length).map(companionTaskOf)];
}

/** The variants that Berth may choose by itself, unlike an owner who asks for a move. */
export function* variantsWithinBudgets(tasks: readonly Task[], fleet: Fleet): Generator<readonly Task[]> {
  const budgets = new MoveBudgets(fleet);
  for (const variant of variantsOf(tasks, fleet)) {
    if (budgets.areExceededBy(variant.flatMap(({ consumer }) => consumer ?? []))) return;
    yield variant;
  }
}

/** The first variant that fits the free capacity, or else the first that fits by evicting. */
export function arrangeFirstOf(
  variants: () => Iterable<readonly Task[]>,
  mayEvict: boolean,
  placer: Placer,
): Arrangement | undefined {
  for (const evicts of mayEvict ? [false, true] : [false]) {
    for (const tasks of variants()) {
      if (evicts && !couldEvict(tasks, placer.fleet)) continue;
      const [found] = new ArrangementSearch(placer).run([{ tasks, mayEvict: evicts }]) ?? [];
      if (found) return found.victims.length > 0 ? arrangementOf(found.tasks, found.victims, placer.fleet) : found;
    }
  }
  return undefined;
}

export function couldEvict(tasks: readonly Task[], fleet: Fleet): boolean {
  return tasks.some(({ needs }) => mayHaveVictims(needs, fleet));
}

/**
 * Arranges the consumer with the other pending members of its groups, or failing that by itself. `failed` collects the
 * consumers that fit nowhere together, so that their search is not repeated for each of them.
 */
export function arrangeConsumer(consumer: Consumer, failed: Set<Consumer>, placer: Placer): Arrangement | undefined {
  const { fleet } = placer;
  const mayEvict = !awaitsCleaning(consumer, fleet);
  const pending = failed.has(consumer) ? [] : pendingWith(consumer, fleet);
  const tasks = admittedAmong(
    pending.map((each) => taskOf(each, fleet)),
    fleet,
  );
  const splitsGang = pending.some((each) => gangWaitsWith(each, fleet).length > 0) && tasks.length < pending.length;
  if (splitsGang) return undefined;
  const variants = (): Iterable<readonly Task[]> =>
    isWaitingBoot(consumer) ? [tasks] : variantsWithinBudgets(tasks, fleet);
  const together = tasks.length > 0 ? arrangeFirstOf(variants, mayEvict, placer) : undefined;
  if (together || pending.length === 1) return together;
  for (const each of pending) failed.add(each);
  if (!mayGoAlone(consumer, fleet)) return undefined;
  return arrangeFirstOf(() => [[taskOf(consumer, fleet)]], mayEvict, placer);
}

/** Leaves out the waits that their tenant has no room for, beside those before them. */
function admittedAmong(tasks: readonly Task[], fleet: Fleet): readonly Task[] {
  if (tasks.length < 2) return tasks;
  return TentativeChanges.whatIf(fleet, (tentative) => tasks.filter((task) => admitTentatively(task, tentative)));
}

/** Evicts what the tasks' siblings borrow of a limit that they share, and then places them, with any further victims. */
export function arrangeInSharedLimit(tasks: readonly Task[], placer: Placer): Arrangement | undefined {
  const { fleet } = placer;
  const forLimit = victimsForAdmission(tasks, fleet);
  const found = TentativeChanges.whatIf(fleet, (tentative) => {
    tentative.remove(forLimit ?? []);
    return forLimit && arrangeFirstOf(() => [tasks], true, placer);
  });
  const victims = [...(forLimit ?? []), ...(found?.victims ?? [])];
  return found && mayEvictTogether((tasks[0] as Task).needs, victims, fleet) ? { ...found, victims } : undefined;
}
