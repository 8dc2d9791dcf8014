import { priorityOf } from '@berth/api';
import { getOrInsert } from '@berth/base';
import type { InstanceEntity, Reservation, WorkloadEntity } from '../formats/entities.ts';
import { allocationEntries } from '../model/allocations.ts';
import { addToCount } from '../model/counts.ts';
import { type Consumer, instanceNumbersIn, occupantsOf } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import type { Hold } from '../model/reservations.ts';
import { type Amounts, INSTANCES } from '../model/tenant-account.ts';

const MAX_CACHED_TIMES = 256;

export function holdOf(consumer: Consumer, { definition, arrival, endsAt }: WorkloadEntity): Hold {
  const { blockers, expectedStart, seniority, guarantor } = consumer.reservation as Reservation;
  const isWait = consumer.type === 'wait';
  const isBooking = isWait && definition.startAt !== undefined;
  const instance = instanceNumbersIn(consumer)[0] ?? 0;
  return {
    rank: { priority: priorityOf(definition), arrival, instance, isBooking, guarantor, seniority },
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

/** What the provider's instances hold that will have left by then. It is cached until the provider changes. */
export function amountsFreedBy(
  time: number,
  mayEvict: boolean,
  provider: Provider,
  leavesBy: (instance: InstanceEntity) => boolean,
): Amounts {
  if (!provider.freed || provider.freed.size >= MAX_CACHED_TIMES) provider.freed = new Map();
  return getOrInsert(provider.freed, `${time} ${mayEvict}`, () => {
    const freed = new Map<string, number>();
    const leaving = [...provider.instances].filter(leavesBy);
    for (const { host, allocations, isHandover } of leaving.flatMap(occupantsOf)) {
      if (host === provider.name && !isHandover) addToCount(freed, INSTANCES, 1);
      for (const [name, resourceClass, amount] of allocationEntries(allocations))
        if (name === provider.name) addToCount(freed, resourceClass, amount);
    }
    return freed;
  });
}
