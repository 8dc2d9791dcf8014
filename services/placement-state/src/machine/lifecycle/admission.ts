import {
  type ClaimOf,
  type InstanceEntity,
  listed,
  type Outcome,
  type Proposal,
  priorityOf,
  type Reason,
  type Sighting,
  type WaitEntity,
} from '@berth/contracts';
import { allFit, type Fleet, mayEvict, type Needs, neededAmong, occupantsOf } from '@berth/fleet';
import type { Transaction } from '../transaction.ts';
import { evict } from './evictions.ts';
import { grant, occupy } from './occupancy.ts';

/** Placements that fit now, once the victims are gone. */
export interface JudgedAdmission {
  readonly needs: Needs;
  readonly placements: readonly Proposal[];
  readonly victims: readonly InstanceEntity[];
  /** Why it must wait all the same: a victim leaves a node that has to be cleaned. */
  readonly delay: Reason | undefined;
}

export type WaitTerms = Omit<WaitEntity, 'type' | 'instances' | 'reason'>;

/** The instance, if it still has the claim that the scheduler saw. */
export function sighted({ workload, instance, claim }: Sighting, fleet: Fleet): InstanceEntity | undefined {
  const found = fleet.workload(workload)?.instances.get(instance);
  return found?.claim === claim ? found : undefined;
}

/** Undefined unless the claim places exactly these instances, and holds now. Victims that aren't needed are spared. */
export function judgeAdmission(
  { placements, evicts = [] }: ClaimOf<'claim' | 'landing'>,
  numbers: readonly number[],
  needs: Needs,
  fleet: Fleet,
): JudgedAdmission | undefined {
  if (
    placements.length !== numbers.length ||
    placements.some(({ instance }, index) => instance !== numbers[index])
  )
    return undefined;
  if (evicts.length === 0)
    return allFit(placements, needs, fleet)
      ? { needs, placements, victims: [], delay: undefined }
      : undefined;
  const named = [...new Set(evicts.flatMap((sighting) => sighted(sighting, fleet) ?? []))];
  const victims = named.every((victim) => mayEvict(needs, victim, fleet))
    ? neededAmong(named, placements, needs, fleet)
    : undefined;
  return victims && { needs, placements, victims, delay: cleaningAfter(victims, placements, fleet) };
}

/** The answer, short of its claim ids. */
export function previewOf({ needs, placements, victims, delay }: JudgedAdmission): Outcome {
  const evicts =
    victims.length > 0
      ? victims.map(({ workload, instance, claim, host }) => ({ workload, instance, claim, host }))
      : undefined;
  if (delay) return { status: 'waiting', reason: delay, evicts };
  return {
    status: 'placed',
    placements: placements.map(({ instance, host, allocations }) => ({ instance, host, allocations })),
    evicts,
    spec: needs.definition.spec,
  };
}

/** Evicts and places in one change, so that a victim can't slip back in. `wait` is how it waits, if it must. */
export function admit(admission: JudgedAdmission, wait: WaitTerms, transaction: Transaction): Outcome {
  const { needs, placements, victims, delay } = admission;
  if (victims.length > 0) {
    const message = `its room was needed for a workload of priority ${priorityOf(needs.definition)}`;
    evict(victims, { code: 'preempted', message }, transaction);
  }
  if (delay) {
    const places = placements.map(({ host, allocations }) => ({ host, allocations }));
    const reservation = { places, madeAt: transaction.time, blockers: 0 };
    const instances = placements.map(({ instance }) => instance);
    transaction.put({
      ...wait,
      type: 'wait',
      instances,
      reason: delay,
      reservation,
      due: undefined,
      obstacle: undefined,
    });
    return previewOf(admission);
  }
  const { workload, failedOn } = wait;
  return {
    ...previewOf(admission),
    placements: placements.map((proposal) =>
      occupy(
        { workload, instance: proposal.instance, failedOn },
        grant(proposal, needs, transaction),
        'starting',
        transaction,
      ),
    ),
  };
}

function cleaningAfter(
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
    message: `room is held for it, until ${listed(dirty)} reports provider.cleaned`,
  };
}
