import { type Definition, isPreemptibleWork, type Policy, priorityOf } from '@berth/api';
import { getOrInsert } from '@berth/base';
import type { InstanceEntity, Reservation, WorkloadEntity } from '../formats/entities.ts';
import { allocationEntries } from '../model/allocations.ts';
import { addToCount } from '../model/counts.ts';
import { type Consumer, instanceNumbersIn, occupantsOf } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import type { Hold } from '../model/reservations.ts';
import { usesSpareRoom } from '../model/stays.ts';
import { type Amounts, INSTANCES } from '../model/tenant-account.ts';
import type { Workload } from './workload.ts';

const MAX_CACHED_TIMES = 256;

export function holdOf(consumer: Consumer, { definition, arrival, endsAt }: WorkloadEntity, policy: Policy): Hold {
  const { blockers, expectedStart, seniority, guarantor } = consumer.reservation as Reservation;
  const isWait = consumer.type === 'wait';
  const isBooking = isWait && definition.startAt !== undefined;
  const instance = instanceNumbersIn(consumer)[0] ?? 0;
  return {
    rank: {
      priority: priorityOf(definition),
      arrival,
      instance,
      isBooking,
      usesSpareRoom: usesSpareRoom(consumer, definition, policy),
      guarantor,
      seniority,
    },
    neededAt: isBooking ? Date.parse(definition.startAt as string) : expectedStart,
    bookedUntil: isBooking ? endsAt : undefined,
    // Without blockers, it waits for a node to be cleaned.
    mayEvict: isWait && blockers > 0,
  };
}

/** What a reservation takes on each provider, by the provider's name. */
export function reservedAmountsOf({ places }: Reservation): Map<string, Map<string, number>> {
  const byProvider = new Map<string, Map<string, number>>();
  const add = (name: string, resourceClass: string, amount: number): void =>
    addToCount(
      getOrInsert(byProvider, name, () => new Map()),
      resourceClass,
      amount,
    );
  for (const { host, allocations } of places) {
    add(host, INSTANCES, 1);
    for (const entry of allocationEntries(allocations)) add(...entry);
  }
  return byProvider;
}

/** What `leavesBy` reads of the fleet. */
interface Lifetimes {
  readonly policy: Policy;
  readonly endTimes: ReadonlyMap<string, number>;
  workload(key: string): Workload | undefined;
  definitionOf(key: string): Definition | undefined;
  provider(name: string): Provider | undefined;
}

/** Whether the instance will have ended by then or, with `byEviction`, can be evicted for a booking. */
export function leavesBy({ workload }: InstanceEntity, time: number, byEviction: boolean, fleet: Lifetimes): boolean {
  if ((fleet.endTimes.get(workload) ?? Number.POSITIVE_INFINITY) <= time) return true;
  const definition = fleet.definitionOf(workload) ?? {};
  if (!byEviction || !fleet.policy.preemption || !isPreemptibleWork(definition)) return false;
  // A gang can't be stopped while the host of one member is silent.
  const members = definition.gang ? [...(fleet.workload(workload)?.instances.values() ?? [])] : [];
  return members.every(({ host }) => !fleet.provider(host)?.condition.down);
}

/** What the provider's instances hold that will have left by then. It is cached until the provider changes. */
export function amountsFreedBy(time: number, byEviction: boolean, provider: Provider, fleet: Lifetimes): Amounts {
  if (!provider.freed || provider.freed.size >= MAX_CACHED_TIMES) provider.freed = new Map();
  return getOrInsert(provider.freed, `${time} ${byEviction && fleet.policy.preemption}`, () => {
    const freed = new Map<string, number>();
    const leaving = [...provider.instances].filter((instance) => leavesBy(instance, time, byEviction, fleet));
    for (const { host, allocations, isHandover } of leaving.flatMap(occupantsOf)) {
      if (host === provider.name && !isHandover) addToCount(freed, INSTANCES, 1);
      for (const [name, resourceClass, amount] of allocationEntries(allocations))
        if (name === provider.name) addToCount(freed, resourceClass, amount);
    }
    return freed;
  });
}
