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
  type RebalanceTerms,
  taskOfPlanMove,
} from './rebalance-move.ts';
import { countMovesOff, maxMovesOff } from './relocation.ts';

type Step = AcceptedMove & Pick<StepEntity, 'state'>;

export type StepVerdict<Of extends Step = StepEntity> = { readonly step: Of; readonly task: MoveTask } & (
  | { readonly type: 'start' }
  /** It waits for `maxMoving` or `maxMovesPerHost`. */
  | { readonly type: 'held'; readonly reason: Reason; readonly isStalled: boolean }
  /** It can't be made now. If `blocked`, other moves of the plan may still change that. */
  | { readonly type: 'blocked' | 'impossible'; readonly reason: Reason }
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
    const task = step.state === 'pending' && taskOfPlanMove(step, fleet);
    return task ? { step, task } : [];
  });
  const unclaimed = pending.filter(({ task }) => !fleet.isPlacedTentatively(task.consumer));
  let hasOpenSteps = unclaimed.length < pending.length || steps.some(({ state }) => state === 'moving');
  const budgets = new MoveBudgets(fleet);
  const movesOff = new Map<Provider, number>();
  return TentativeChanges.whatIfUntracked(fleet, (tentative) =>
    unclaimed.map(({ step, task }): StepVerdict<Of> => {
      const { consumer, needs } = task;
      const source = fleet.provider(consumer.host) as Provider;
      const leaving = getOrInsert(movesOff, source, () => countMovesOff(source, fleet));
      const hold = budgets.holdOn([consumer]) ?? (leaving < maxMovesOff(source, fleet) ? undefined : busyHost(source));
      const reason = hold ? hold.reason : checkRebalanceMove(task, step, terms, fleet);
      if (reason && !hold && !hasOpenSteps) return { type: 'impossible', step, task, reason };
      hasOpenSteps = true;
      if (reason) {
        tentative.add(inboundOccupant(consumer, placeOf(step.to, needs)), needs.memberships);
        return hold ? { type: 'held', step, task, ...hold } : { type: 'blocked', step, task, reason };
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
  return judgeSteps(steps, terms, fleet).flatMap(({ type, task }) => (type === 'start' ? task : []));
}

function busyHost({ name }: Provider): { reason: Reason; isStalled: false } {
  return { reason: { code: 'move-budget', message: `others are leaving ${name} (maxMovesPerHost)` }, isStalled: false };
}
