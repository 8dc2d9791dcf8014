import type { Grant, InstanceEntity, InstanceState, Placement, Proposal } from '@berth/contracts';
import { forPartsOf, type Needs, providersUnder } from '@berth/fleet';
import { placementOf } from '../requests/standing.ts';
import type { Transaction } from '../transaction.ts';
import { concludeDrain } from './drains.ts';

/** A place under a new claim. */
export function grant(proposal: Proposal, needs: Needs | undefined, transaction: Transaction): Grant {
  const { host, allocations } = proposal;
  return {
    claim: transaction.issueClaim(),
    host,
    allocations,
    claimedAt: transaction.time,
    forParts: needs && forPartsOf(proposal, needs),
    exclusive: transaction.fleet.provider(host)?.report?.baremetal ? true : undefined,
  };
}

export function occupy(
  { workload, instance, failedOn }: Pick<InstanceEntity, 'workload' | 'instance' | 'failedOn'>,
  place: Grant,
  state: InstanceState,
  transaction: Transaction,
): Placement {
  // Without a spread, all the fields lie in the one object.
  const { claim, host, allocations, claimedAt, forParts, exclusive } = place;
  const entity: InstanceEntity = {
    type: 'instance',
    workload,
    instance,
    claim,
    host,
    allocations,
    claimedAt,
    forParts,
    exclusive,
    state,
    failedOn,
  };
  transaction.put(entity);
  return placementOf(entity);
}

/** Ends an instance, and its workload with the last one. */
export function retire(instance: InstanceEntity, transaction: Transaction): void {
  replace(instance, undefined, transaction);
  endIfEmpty(instance.workload, transaction);
}

export function endIfEmpty(name: string, transaction: Transaction): void {
  const workload = transaction.fleet.workload(name);
  if (workload && workload.instances.size + workload.waits.size === 0) transaction.remove(workload.entity);
}

/** Every change by which an instance gives something up goes through here, so that what follows from it does. */
export function replace(
  before: InstanceEntity,
  after: InstanceEntity | undefined,
  transaction: Transaction,
): void {
  if (after) transaction.ensure(after);
  else transaction.remove(before);
  for (const place of before.move ? [before, before.move] : [before]) {
    const isKept = place.claim === after?.claim || place.claim === after?.move?.claim;
    const report = transaction.fleet.provider(place.host)?.report;
    if (!isKept && report?.needsCleaning) transaction.amend(place.host, { cleaning: place.claim });
    if (report?.retired) {
      const retired = report.retired.filter((name) => transaction.fleet.provider(name)?.used.size);
      transaction.ensure({ ...report, retired: retired.length > 0 ? retired : undefined });
    }
    for (const name of providersUnder(place)) concludeDrain(name, transaction);
  }
}
