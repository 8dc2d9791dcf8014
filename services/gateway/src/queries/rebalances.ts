import { MAX_REBALANCES_LISTED, type RebalanceDocument, type RebalanceFilters } from '@berth/api';
import type { Steps } from '@berth/base';
import { canSeeWorkload, type Principal } from '@berth/base/principal';
import { unlessPluginFails } from '@berth/engine';
import { type Fleet, judgeSteps, rebalanceDocumentOf } from '@berth/state';

/** A tenant's token sees only the rebalances that are limited to its tenant. */
export function* rebalancesMatching(
  { id, tenant }: RebalanceFilters,
  principal: Principal,
  fleet: Fleet,
): Steps<{ items: RebalanceDocument[] }> {
  const listed = fleet.rebalances.all
    .filter(
      (each) =>
        canSeeWorkload(principal, each) && (id ?? each.id) === each.id && (tenant ?? each.tenant) === each.tenant,
    )
    .reverse()
    .sort((a, b) => Number(a.endedAt !== undefined) - Number(b.endedAt !== undefined))
    .slice(0, MAX_REBALANCES_LISTED);
  const items: RebalanceDocument[] = [];
  for (const { rebalance: number } of listed) {
    const rebalance = fleet.rebalances.get(number);
    if (!rebalance) continue;
    const verdicts = unlessPluginFails(() => judgeSteps(fleet.rebalances.stepsOf(rebalance), rebalance, fleet));
    items.push(rebalanceDocumentOf(rebalance, verdicts ?? [], fleet));
    yield;
  }
  return { items };
}
