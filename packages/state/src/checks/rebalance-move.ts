// Whether a rebalance may make one move. The planner, the check of its plan and the start of each step all ask here.
import type { Reason, RebalanceGoal } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { PlanMove, Proposal } from '../formats/claims.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import type { RebalanceEntity, StepEntity } from '../formats/rebalances.ts';
import { placeOf, tasksFit } from './arrangement.ts';
import { checkRelief } from './load-relief.ts';
import { mayRebalance, unmovableReason } from './relocation.ts';
import { checkSpareRoom } from './spare-room.ts';
import { type PlacedTask, rebalanceTaskOf } from './tasks.ts';

/** What a rebalance's moves are judged by. */
export type RebalanceTerms = Pick<RebalanceEntity, 'tenant' | 'automatic'>;

export interface MoveTask extends PlacedTask {
  readonly consumer: InstanceEntity;
  readonly placements: readonly [Proposal];
}

export type AcceptedMove = PlanMove & Pick<StepEntity, 'worsensSoftRule'>;

/** By default, the one that matches the policy's strategy. */
export function goalOf({ goal }: { readonly goal?: RebalanceGoal }, { policy }: Fleet): RebalanceGoal {
  return goal ?? (policy.strategy === 'spread' ? 'spread' : 'pack');
}

/** Undefined if the instance has left the place that the move starts from. */
export function moverOfPlanMove({ workload, instance, claim }: PlanMove, fleet: Fleet): InstanceEntity | undefined {
  const mover = fleet.entity(workload, instance);
  return mover?.type === 'instance' && mover.claim === claim && fleet.isCounted(mover) ? mover : undefined;
}

export function taskOfPlanMove(move: PlanMove, fleet: Fleet): MoveTask | undefined {
  const consumer = moverOfPlanMove(move, fleet);
  return consumer && { ...rebalanceTaskOf(consumer, fleet), consumer, placements: [move.to] };
}

/** Why the move may not be made on the fleet as it is now. A tenant may read the reason. */
export function checkRebalanceMove(
  task: MoveTask,
  move: AcceptedMove,
  { tenant, automatic }: RebalanceTerms,
  fleet: Fleet,
): Reason | undefined {
  const { consumer } = task;
  const { host } = move.to;
  if (!mayRebalance(consumer, tenant, fleet))
    return unmovableReason(consumer, fleet) ?? { code: 'conflict', message: 'a drain or its owner is moving it' };
  if (!tasksFit([task], fleet)) return { code: 'no-capacity', message: `${host} can't take it now` };
  if (!move.worsensSoftRule && worsensSoftRule(task, fleet))
    return { code: 'conflict', message: `on ${host} it would now worsen a soft group rule` };
  return (
    (move.load && checkRelief(consumer, host, move.load, automatic === true, fleet)) ?? checkSpareRoom([task], fleet)
  );
}

/** The moves that hold in this order, each once those before it have finished. */
export function acceptedMoves(moves: readonly PlanMove[], terms: RebalanceTerms, fleet: Fleet): AcceptedMove[] {
  return TentativeChanges.whatIfUntracked(fleet, (tentative) =>
    moves.flatMap((planned) => {
      const task = taskOfPlanMove(planned, fleet);
      if (!task) return [];
      const move: AcceptedMove = { ...planned, worsensSoftRule: worsensSoftRule(task, fleet) || undefined };
      if (checkRebalanceMove(task, move, terms, fleet)) return [];
      assumeFinished(task, tentative);
      return move;
    }),
  );
}

/** Counts the instance on its destination alone. */
export function assumeFinished({ consumer, needs, placements }: MoveTask, tentative: TentativeChanges): void {
  tentative.remove([consumer]);
  const place = placeOf(placements[0], needs);
  tentative.add({ ...place, state: 'running' }, needs.memberships);
  tentative.changeStays({ removed: [], added: [{ definition: needs.definition, host: place.host, place }] });
}

/** Only for rules that keep members apart: the members of an affinity group may have to leave it to gather elsewhere. */
function worsensSoftRule({ consumer, needs, placements }: MoveTask, fleet: Fleet): boolean {
  const rules = needs.memberships.filter(({ soft, policy }) => soft && policy !== 'affinity');
  const [from, to] = [consumer, placements[0]].map(({ host }) => fleet.hosts.get(host));
  if (rules.length === 0 || !from || !to || fleet.policy.costs.group === 0) return false;
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    tentative.remove([consumer]);
    return rules.some((rule) => fleet.groups.violations(rule, to) > fleet.groups.violations(rule, from));
  });
}
