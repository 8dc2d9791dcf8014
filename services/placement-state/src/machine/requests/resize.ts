import { canonicalJson, type Outcome } from '@berth/contracts';
import { needsOf, resizingBy, Trial, type Workload } from '@berth/fleet';
import { startMove } from '../lifecycle/moves.ts';
import { replace } from '../lifecycle/occupancy.ts';
import { reshape } from '../lifecycle/waits.ts';
import type { Transaction } from '../transaction.ts';
import { type Claimed, enact, refusalIn } from './claimed.ts';
import { judgeJourneys } from './move.ts';
import { moveOf, standing } from './standing.ts';

/** Every instance gets the new size, in place or by a move, or none does. */
export function resize(
  claimed: Claimed<'resize'>,
  workload: Workload,
  transaction: Transaction,
): Outcome | undefined {
  const plan = Trial.quietly(transaction.fleet, (trial) => {
    const resizing = resizingBy(claimed.request, workload, trial);
    if ('reason' in resizing) return resizing;
    const needs = needsOf(resizing.definition);
    const journeys = judgeJourneys(claimed, resizing.movers, needs, trial);
    return journeys && { ...resizing, needs, journeys };
  });
  if (!plan) return refusalIn(claimed);
  if ('reason' in plan) return { status: plan.reason.code === 'conflict' ? 'refused' : 'invalid', ...plan };

  const { definition, stayers, needs, journeys } = plan;
  const { resources = {} } = workload.entity.definition;
  const instances = new Map(
    [...workload.instances.values(), ...stayers].map((each) => [each.instance, each]),
  );
  const inPlace = standing({ ...workload, instances });
  const moves = journeys.map(([from, to]) => moveOf(from, to));
  const preview: Outcome = moves.length > 0 ? { ...inPlace, status: 'moving', moves } : inPlace;
  return enact(claimed, preview, transaction, () => {
    transaction.redefine(workload.entity, definition);
    for (const stayer of stayers)
      replace(workload.instances.get(stayer.instance) ?? stayer, stayer, transaction);
    if (canonicalJson(resources) !== canonicalJson(claimed.request.resources))
      for (const wait of [...workload.waits.values()]) reshape(wait, wait.instances, transaction);
    const started = journeys.map(([from, to]) =>
      startMove({ ...from, size: from.size ?? resources }, to, needs, transaction),
    );
    return started.length > 0 ? { ...preview, moves: started } : preview;
  });
}
