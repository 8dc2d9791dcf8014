// Plans a resize. Each instance stays in place if it can and moves otherwise, and either may need victims.
import type { RequestOf } from '@berth/api';
import {
  type Arrangement,
  hardAffinitiesOf,
  type InstanceEntity,
  mayEvictTogether,
  mayHaveVictims,
  minimalVictims,
  type Needs,
  needsOfResize,
  planResize,
  resizeFits,
  resizeInPlace,
  resizeShares,
  TentativeChanges,
  type Workload,
} from '@berth/state';
import { isCheaper, preemptionCostOf } from '../preemption/preemption-cost.ts';
import { selectVictims } from '../preemption/select-victims.ts';
import { VictimFinder, victimCandidatesAmong } from '../preemption/victim-candidates.ts';
import type { Arrange, Placer } from './placer.ts';
import { arrangeFirstOf, variantsOf } from './units.ts';

const CRITERIA = { priorityFloor: Number.NEGATIVE_INFINITY };
const MAX_TRIES_PER_INSTANCE = 200;

/**
 * The moves and the victims of a resize. It evicts only if the free capacity is not enough, and as cheaply as it can.
 */
export function arrangeResize(
  request: RequestOf<'resize'>,
  workload: Workload,
  mayEvict: boolean,
  placer: Placer,
): Arrangement | undefined {
  const { fleet } = placer;
  const needs = needsOfResize(request, workload, fleet);
  const free = arrangeMoves(request, workload, false, placer);
  if (free || !mayEvict || !mayHaveVictims(needs, fleet)) return free;
  const options = [true, false].flatMap((prefersInPlace): Arrangement[] => {
    const first = victimsWhereItIs(workload, needs, prefersInPlace, placer);
    const moves = TentativeChanges.whatIf(fleet, (tentative) => {
      tentative.remove(first);
      return arrangeMoves(request, workload, true, placer);
    });
    if (!moves) return [];
    const victims = minimalVictims([...first, ...moves.victims], fleet, () =>
      resizeFits(request, workload, moves.tasks, fleet),
    );
    return victims && mayEvictTogether(needs, victims, fleet) ? [{ tasks: moves.tasks, victims }] : [];
  });
  const [inPlace, moving] = options;
  const costOf = ({ victims }: Arrangement): readonly number[] =>
    preemptionCostOf(victimCandidatesAmong(victims, CRITERIA, needs, fleet)).slice(0, 2);
  return inPlace && moving && isCheaper(costOf(moving), costOf(inPlace)) ? moving : inPlace;
}

/** If a hard affinity group must change its domain, the instances that would fit in place have to move too. */
function arrangeMoves(
  request: RequestOf<'resize'>,
  workload: Workload,
  mayEvict: boolean,
  placer: Placer,
): Arrangement | undefined {
  const { fleet } = placer;
  const attempt = (mustMove: ReadonlySet<number>): Arrangement | undefined =>
    TentativeChanges.whatIf(fleet, (tentative) => {
      const plan = planResize(request, workload, tentative, mustMove);
      if ('reason' in plan) return undefined;
      if (plan.toMove.length === 0) return { tasks: [], victims: [] };
      const arrange: Arrange = (tasks) => arrangeFirstOf(() => variantsOf(tasks, fleet), mayEvict, placer);
      // placement-state checks the whole resize against the spare room, and says why it refuses.
      return plan.resizedInPlace.length > 0 ? arrange(plan.toMove) : placer.preferringSpareRoom(plan.toMove, arrange);
    });
  const goesAsOne = workload.instances.size > 1 && hardAffinitiesOf(workload.entity.definition).length > 0;
  return attempt(new Set()) ?? (goesAsOne ? attempt(new Set(workload.instances.keys())) : undefined);
}

/** The victims that let each instance grow in place if `prefersInPlace`, or else at least let its pool shares grow. */
function victimsWhereItIs(workload: Workload, needs: Needs, prefersInPlace: boolean, placer: Placer): InstanceEntity[] {
  const { fleet } = placer;
  return TentativeChanges.whatIf(fleet, (tentative) =>
    [...workload.instances.values()].flatMap((instance) => {
      const host = fleet.hosts.get(instance.host);
      const fitsInPlace = (): boolean => resizeInPlace(instance, needs, fleet) !== undefined;
      const sharesFit = (): boolean =>
        TentativeChanges.whatIf(fleet, (inner) => !('reason' in (resizeShares(instance, needs, inner) ?? {})));
      const victimsFor = (fits: () => boolean): InstanceEntity[] | undefined => {
        if (!host || fits()) return [];
        const candidates = new VictimFinder(placer.contextFor(needs), CRITERIA, 1).candidatesFor(host);
        const problem = { fleet, needs, fits, maxTries: MAX_TRIES_PER_INSTANCE };
        return fleet.untracked(() => selectVictims(candidates, problem))?.flatMap((victim) => victim.instances);
      };
      const victims = (prefersInPlace ? victimsFor(fitsInPlace) : undefined) ?? victimsFor(sharesFit) ?? [];
      tentative.remove(victims);
      const resized = resizeInPlace(instance, needs, fleet);
      if (resized) tentative.remove([instance]);
      if (resized) tentative.add(resized, needs.memberships);
      else resizeShares(instance, needs, tentative);
      return victims;
    }),
  );
}
