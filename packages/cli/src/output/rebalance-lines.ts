import { describeProgress, type RebalanceDocument, type RebalanceSummary } from '@berth/api';
import { instanceLabel, statusLine, withTenant } from './result-lines.ts';
import { withSizes } from './sizes.ts';

export function describeRebalance(rebalance: RebalanceSummary): string {
  const { id, goal, progress } = rebalance;
  return `${withTenant(id, rebalance)}, goal ${goal}: ${describeProgress(progress)}`;
}

export function rebalanceLines(rebalance: RebalanceDocument): string[] {
  return [
    statusLine(rebalance.stuck ? 'stuck' : rebalance.status, describeRebalance(rebalance)),
    ...rebalance.moves.map((move) => `  ${stepLine(move)}`),
  ];
}

export function stepLine(move: RebalanceDocument['moves'][number]): string {
  const { state, from, to, reason } = move;
  return statusLine(
    state,
    `${instanceLabel(move)} from ${from} to ${to}${reason ? `: ${withSizes(reason.message)}` : ''}`,
  );
}
