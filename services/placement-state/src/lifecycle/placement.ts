import { formatList, priorityOf, type Reason, type ResultBody } from '@berth/api';
import {
  allFit,
  type ClaimOf,
  type Fleet,
  type InstanceEntity,
  type InstanceRef,
  mayEvict,
  minimalVictims,
  type Needs,
  occupantsOf,
  type Proposal,
  type WaitEntity,
} from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';
import { evict } from './evictions.ts';
import { assignClaimId, createInstance } from './instances.ts';

/** Placements that have been checked: they fit now, once the victims are evicted. */
export interface CheckedPlacements {
  readonly needs: Needs;
  readonly placements: readonly Proposal[];
  readonly victims: readonly InstanceEntity[];
  /** Set if the instances must still wait, because a victim leaves a bare-metal node that has to be cleaned. */
  readonly waitReason: Reason | undefined;
}

export type WaitFields = Omit<WaitEntity, 'type' | 'instances' | 'reason'>;

/** Returns the instance if it still has the claim id that the scheduler saw. */
export function resolveInstance({ workload, instance, claim }: InstanceRef, fleet: Fleet): InstanceEntity | undefined {
  const found = fleet.workload(workload)?.instances.get(instance);
  return found?.claim === claim ? found : undefined;
}

/**
 * Returns undefined unless the claim places exactly these instances and fits now. It drops victims that aren't needed.
 */
export function verifiedPlacements(
  { placements, evicts = [] }: ClaimOf<'claim' | 'landing'>,
  numbers: readonly number[],
  needs: Needs,
  fleet: Fleet,
): CheckedPlacements | undefined {
  if (placements.length !== numbers.length || placements.some(({ instance }, index) => instance !== numbers[index]))
    return undefined;
  if (evicts.length === 0)
    return allFit(placements, needs, fleet) ? { needs, placements, victims: [], waitReason: undefined } : undefined;
  const named = [...new Set(evicts.flatMap((ref) => resolveInstance(ref, fleet) ?? []))];
  const victims = named.every((victim) => mayEvict(needs, victim, fleet))
    ? minimalVictims(named, placements, needs, fleet)
    : undefined;
  return victims && { needs, placements, victims, waitReason: cleaningWaitReason(victims, placements, fleet) };
}

/** The result that `applyPlacements` would give, without the claim ids. */
export function previewOf({ needs, placements, victims, waitReason }: CheckedPlacements): ResultBody {
  const evicts =
    victims.length > 0
      ? victims.map(({ workload, instance, claim, host }) => ({ workload, instance, claim, host }))
      : undefined;
  if (waitReason) return { status: 'waiting', reason: waitReason, evicts };
  return {
    status: 'placed',
    placements: placements.map(({ instance, host, allocations }) => ({ instance, host, allocations })),
    evicts,
    spec: needs.definition.spec,
  };
}

/** Evicts and places in one transaction, so a victim can't take the capacity back. `wait` is used if it must wait. */
export function applyPlacements(checked: CheckedPlacements, wait: WaitFields, transaction: Transaction): ResultBody {
  const { needs, placements, victims, waitReason } = checked;
  if (victims.length > 0) {
    const message = `its room was needed for a workload of priority ${priorityOf(needs.definition)}`;
    evict(victims, { code: 'preempted', message }, transaction);
  }
  if (waitReason) {
    const places = placements.map(({ host, allocations }) => ({ host, allocations }));
    const reservation = { places, madeAt: transaction.time, blockers: 0 };
    const instances = placements.map(({ instance }) => instance);
    transaction.put({
      ...wait,
      type: 'wait',
      instances,
      reason: waitReason,
      reservation,
      due: undefined,
      obstacle: undefined,
    });
    return previewOf(checked);
  }
  const { workload, failedOn, failedAttempts } = wait;
  return {
    ...previewOf(checked),
    placements: placements.map((proposal) =>
      createInstance(
        { workload, instance: proposal.instance, failedOn, failedAttempts },
        assignClaimId(proposal, needs, transaction),
        'starting',
        transaction,
      ),
    ),
  };
}

function cleaningWaitReason(
  victims: readonly InstanceEntity[],
  placements: readonly Proposal[],
  fleet: Fleet,
): Reason | undefined {
  const vacated = new Set(victims.flatMap(occupantsOf).map(({ host }) => host));
  const dirty = placements
    .map(({ host }) => host)
    .filter((host) => vacated.has(host) && fleet.provider(host)?.report?.needsCleaning);
  if (dirty.length === 0) return undefined;
  return {
    code: 'no-capacity',
    message: `room is held for it, until ${formatList(dirty)} reports provider.cleaned`,
  };
}
