import type { InstanceEntity, Outcome, Proposal } from '@berth/contracts';
import { moveFits, moversFor, type Needs, needsToMove, Trial, type Workload } from '@berth/fleet';
import { startMove } from '../lifecycle/moves.ts';
import type { Transaction } from '../transaction.ts';
import { type Claimed, type ClaimedRequest, enact, refusalIn } from './claimed.ts';
import { moveOf, standing } from './standing.ts';

export type Journey = readonly [from: InstanceEntity, to: Proposal];

/** Undefined when the scheduler's decision no longer holds. */
export function move(
  claimed: Claimed<'move'>,
  workload: Workload,
  transaction: Transaction,
): Outcome | undefined {
  const { fleet } = transaction;
  const found = moversFor(claimed.request, workload, fleet);
  if ('reason' in found) return { status: 'refused', ...found };
  if (found.movers.length === 0) return standing(workload);
  const needs = needsToMove(claimed.request, workload.entity.definition);
  const journeys = Trial.quietly(fleet, (trial) => judgeJourneys(claimed, found.movers, needs, trial));
  if (!journeys) return refusalIn(claimed);
  const preview: Outcome = {
    status: 'moving',
    moves: journeys.map(([from, to]) => moveOf(from, to)),
    spec: needs.definition.spec,
  };
  return enact(claimed, preview, transaction, () => ({
    ...preview,
    moves: journeys.map(([from, to]) => startMove(from, to, needs, transaction)),
  }));
}

/** Each mover with its destination, if the claim has one for each and they all fit now. */
export function judgeJourneys(
  { claim }: ClaimedRequest,
  movers: readonly InstanceEntity[],
  needs: Needs,
  trial: Trial,
): Journey[] | undefined {
  const proposals = claim.type === 'claim' ? claim.placements : [];
  const journeys: Journey[] = [];
  for (const [index, mover] of movers.entries()) {
    const to = proposals[index];
    if (!to || !moveFits(mover, to, needs, trial)) return undefined;
    journeys.push([mover, to]);
  }
  return journeys;
}
