// Rebalancing with the goal `load`: move instances off the hot hosts, hottest first, to hosts that stay cool.
import { Heap, type HeapItem, type Steps } from '@berth/base';
import { type Fleet, isCool, loadOf, movesBack, sumOfLoads } from '@berth/state';
import type { HostLoad } from './fleet-load.ts';
import type { MeasuredLoad } from './measured-load.ts';
import type { MovableInstance, MovePlan } from './move-plan.ts';

const STEPS_PER_ESTIMATE = 20;
const STEPS_PER_INSTANCE = 300;

interface Destination extends HeapItem {
  readonly host: HostLoad;
  readonly order: number;
  load: number;
}

/** Returns false if it ran out of budget. */
export function* relieve(plan: MovePlan, maxMoves: number, fleet: Fleet): Steps<boolean> {
  const measured = plan.measured as MeasuredLoad;
  const loadOn = (host: HostLoad): number => loadOf(measured.expectedOn(host));
  const needsRelief = (host: HostLoad): boolean => !isCool(measured.expectedOn(host), fleet.policy);
  const sources = [...measured.sources].filter(needsRelief).sort((a, b) => loadOn(b) - loadOn(a));
  if (sources.length === 0) return true;
  const destinations = new Heap<Destination>((a, b) => (a.load - b.load || a.order - b.order) < 0);
  for (const [order, host] of plan.loads.all.entries()) {
    const isUsable = measured.isCurrent(host) && !measured.sources.has(host) && !host.host.root.unavailableReason;
    if (isUsable && !needsRelief(host)) destinations.put({ host, order, load: loadOn(host), heapIndex: -1 });
    yield;
  }

  function* moveToCoolest(movable: MovableInstance): Steps<void> {
    for (const destination of destinations.inOrder()) {
      const { host } = destination;
      plan.spend(STEPS_PER_ESTIMATE);
      if (plan.budgetUsed >= 1) return;
      if (plan.isDueForPause()) yield;
      if (!measured.staysCool(movable, host) || movesBack(movable.instance, host.host.root, plan.isAutomatic)) continue;
      const move = plan.planMove(movable, host);
      if (!move) continue;
      plan.add({ ...move, load: measured.causedBy(movable, host) });
      destination.load = loadOn(host);
      destinations.put(destination);
      return;
    }
  }

  for (const source of sources) {
    const untried = new Set(plan.movablesOn(source));
    while (needsRelief(source) && plan.length < maxMoves && plan.budgetUsed < 1) {
      plan.spend(untried.size * STEPS_PER_ESTIMATE + STEPS_PER_INSTANCE);
      const movable = mostUsefulOf(untried, measured, fleet);
      if (!movable) break;
      untried.delete(movable);
      yield* moveToCoolest(movable);
      yield;
    }
    if (plan.length === maxMoves || plan.budgetUsed >= 1) break;
  }
  return plan.budgetUsed < 1;
}

/** The smallest that cools its host by itself, or else the one that takes most off the host's higher kind of load. */
function mostUsefulOf(
  movables: Iterable<MovableInstance>,
  measured: MeasuredLoad,
  { policy }: Fleet,
): MovableInstance | undefined {
  let best: { movable: MovableInstance; cools: boolean; relief: number } | undefined;
  for (const movable of movables) {
    const [before, caused] = [measured.expectedOn(movable.from), measured.causedBy(movable)];
    const relief = before.cpu >= before.memory ? caused.cpu : caused.memory;
    const cools = isCool(sumOfLoads(before, caused, -1), policy);
    const isBetter = !best || (cools === best.cools ? (cools ? relief < best.relief : relief > best.relief) : cools);
    if (relief > 0 && isBetter) best = { movable, cools, relief };
  }
  return best?.movable;
}
