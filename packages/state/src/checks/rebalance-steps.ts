// Which moves of a rebalance start now, which wait, and which can no longer be made.
import type { Reason } from '@berth/api';
import { getOrInsert } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { StepEntity } from '../formats/rebalances.ts';
import { inboundOccupant } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import { assumeArrangement, placeOf } from './arrangement.ts';
import { MoveBudgets } from './move-budgets.ts';
import {
  type AcceptedMove,
  checkRebalanceMove,
  type MoveTask,
  moverOfPlanMove,
  type RebalanceTerms,
  taskOfPlanMove,
} from './rebalance-move.ts';
import { countMovesOff, maxMovesOff } from './relocation.ts';

type Step = AcceptedMove & Pick<StepEntity, 'state'>;

export type StepVerdict<Of extends Step = StepEntity> = { readonly step: Of } & (
  | { readonly type: 'start'; readonly task: MoveTask }
  /** It waits for `maxMoving` or `maxMovesPerHost`. */
  | { readonly type: 'held'; readonly reason: Reason; readonly isStalled: boolean }
  /** It can't be made now. If `blocked`, other moves of the plan may still change that. */
  | { readonly type: 'blocked' | 'impossible'; readonly task: MoveTask; readonly reason: Reason }
);

/**
 * Judges the pending steps, in order. A step may overtake earlier ones, but not take the room that they need. So the
 * first pending step never depends on a later one, and it is impossible if it doesn't fit while nothing is moving.
 */
export function judgeSteps<Of extends Step>(
  steps: readonly Of[],
  terms: RebalanceTerms,
  fleet: Fleet,
): Array<StepVerdict<Of>> {
  const pending = steps.flatMap((step) => {
    const consumer = step.state === 'pending' && moverOfPlanMove(step, fleet);
    return consumer ? { step, consumer } : [];
  });
  const unclaimed = pending.filter(({ consumer }) => !fleet.isPlacedTentatively(consumer));
  let hasOpenSteps = unclaimed.length < pending.length || steps.some(({ state }) => state === 'moving');
  const budgets = new MoveBudgets(fleet);
  const movesOff = new Map<Provider, number>();
  /** Most steps of a long plan are held, so their room is counted only when a later one asks for any. */
  const passedOver: Of[] = [];
  return TentativeChanges.whatIfUntracked(fleet, (tentative) =>
    unclaimed.map(({ step, consumer }): StepVerdict<Of> => {
      const source = fleet.provider(consumer.host) as Provider;
      const leaving = getOrInsert(movesOff, source, () => countMovesOff(source, fleet));
      const hold = budgets.holdOn([consumer]) ?? (leaving < maxMovesOff(source, fleet) ? undefined : busyHost(source));
      if (hold) {
        hasOpenSteps = true;
        passedOver.push(step);
        return { type: 'held', step, ...hold };
      }
      for (const earlier of passedOver.splice(0)) {
        const { consumer: mover, needs } = taskOfPlanMove(earlier, fleet) as MoveTask;
        tentative.add(inboundOccupant(mover, placeOf(earlier.to, needs)), needs.memberships);
      }
      const task = taskOfPlanMove(step, fleet) as MoveTask;
      const reason = checkRebalanceMove(task, step, terms, fleet);
      if (reason && !hasOpenSteps) return { type: 'impossible', step, task, reason };
      hasOpenSteps = true;
      if (reason) {
        passedOver.push(step);
        return { type: 'blocked', step, task, reason };
      }
      assumeArrangement({ tasks: [task], victims: [] }, tentative);
      budgets.count(consumer);
      movesOff.set(source, leaving + 1);
      return { type: 'start', step, task };
    }),
  );
}

/** The moves of a new plan that start with it. */
export function firstSteps(moves: readonly AcceptedMove[], terms: RebalanceTerms, fleet: Fleet): MoveTask[] {
  const steps = moves.map((move) => ({ ...move, state: 'pending' as const }));
  return judgeSteps(steps, terms, fleet).flatMap((verdict) => (verdict.type === 'start' ? verdict.task : []));
}

function busyHost({ name }: Provider): { reason: Reason; isStalled: false } {
  return { reason: { code: 'move-budget', message: `others are leaving ${name} (maxMovesPerHost)` }, isStalled: false };
}
