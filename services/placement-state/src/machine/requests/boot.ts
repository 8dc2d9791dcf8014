import { type Boot, definitionOf, labelOf, type Outcome, type Proposal } from '@berth/contracts';
import { type Fleet, type Needs, needsOf, objectionTo, verify } from '@berth/fleet';
import { occupy } from '../occupancy.ts';
import type { Transaction } from '../transaction.ts';
import type { Case } from './case.ts';
import { trespass } from './ownership.ts';
import { redefinition, standing } from './standing.ts';

/** Stands in for the claim ids, to measure a result before anything is changed for it. */
const LONGEST_CLAIM = `c${Number.MAX_SAFE_INTEGER}`;

/** Undefined when the scheduler's decision no longer holds. */
export function boot(
  { request, claim, position, id }: Case<Boot>,
  transaction: Transaction,
): Outcome | undefined {
  const { fleet } = transaction;
  const definition = definitionOf(request);
  const existing = fleet.workload(request.workload);
  if (existing)
    return trespass(existing, request.tenant) ?? redefinition(existing, definition) ?? standing(existing);
  const needs = needsOf(definition);
  const reason = objectionTo(needs, fleet) ?? (claim.type === 'refusal' ? claim.reason : undefined);
  if (reason) return { status: 'refused', reason };
  if (claim.type !== 'claim' || !allFit(claim.placements, needs, fleet)) return undefined;

  const proposed = claim.placements.map(({ instance, host, allocations }) => ({
    instance,
    host,
    allocations,
  }));
  const placed = { status: 'placed', placements: proposed, spec: definition.spec } as const;
  const measured = proposed.map((placement) => ({ ...placement, claim: LONGEST_CLAIM }));
  const tooLarge = transaction.oversized(labelOf(request), position, { ...placed, placements: measured });
  if (tooLarge) return { status: 'invalid', reason: tooLarge };
  if (request.dryRun) return placed;

  const { workload } = request;
  transaction.put({ type: 'workload', workload, id, revision: transaction.sequence, definition });
  return {
    ...placed,
    placements: proposed.map((placement) => occupy(workload, placement, 'starting', transaction)),
  };
}

/** Whether the placements are the workload's instances, and all fit now, each on top of those before it. */
function allFit(placements: readonly Proposal[], needs: Needs, fleet: Fleet): boolean {
  if (placements.length !== (needs.definition.count ?? 1)) return false;
  const releases: Array<() => void> = [];
  const fit = placements.every((placement, index) => {
    if (placement.instance !== index || verify(placement, needs, fleet) !== undefined) return false;
    if (index < placements.length - 1) releases.push(fleet.hold(placement, needs.memberships));
    return true;
  });
  for (const release of releases) release();
  return fit;
}
