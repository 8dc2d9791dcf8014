// What an instance or a wait counts for in its tenant's sums.

import type { Definition } from '@berth/api';
import type { Workload } from '../fleet/workload.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { allocationEntries, totalsByClass } from './allocations.ts';
import type { Consumer } from './occupants.ts';
import { type Amounts, addAmounts, amountsFor, INSTANCES, type UseKind } from './tenant-account.ts';

export function useKindOf(consumer: Consumer, { startAt }: Definition): Exclude<UseKind, 'fixed'> {
  if (consumer.type === 'instance') return 'placed';
  if (consumer.startAt !== undefined) return 'booked';
  return (consumer.whole || consumer.reason.code === 'preempted') && startAt === undefined ? 'waiting' : 'restarting';
}

/** Instances with equal allocations share one object of details, so most lookups find it. */
const OF_INSTANCES = new WeakMap<InstanceEntity, Amounts>();

/** A moving instance counts once, with the larger of its two ends in each class. */
export function amountsOfConsumer(consumer: Consumer, definition: Definition): Amounts {
  if (consumer.type === 'wait') {
    const sized = consumer.size ? { ...definition, resources: consumer.size } : definition;
    return amountsFor(instanceTotalsOf(sized), consumer.instances.length);
  }
  let amounts = OF_INSTANCES.get(consumer);
  if (!amounts) {
    amounts = amountsOfInstance(consumer);
    OF_INSTANCES.set(consumer, amounts);
  }
  return amounts;
}

function amountsOfInstance({ allocations, move }: InstanceEntity): Amounts {
  const amounts = new Map([[INSTANCES, 1]]);
  for (const end of move ? [allocations, move.allocations] : [allocations])
    for (const [name, amount] of Object.entries(totalsByClass(allocationEntries(end))))
      amounts.set(name, Math.max(amount, amounts.get(name) ?? 0));
  return amounts;
}

/** The sum over all its instances, placed or waiting. */
export function amountsOfWorkload({ entity, instances, waits }: Workload): Amounts {
  const sum = new Map<string, number>();
  for (const each of [...instances.values(), ...waits.values()])
    addAmounts(sum, amountsOfConsumer(each, entity.definition));
  return sum;
}

/** What one instance asks for, by class. */
export function instanceTotalsOf({ resources = {}, parts = [] }: Definition): Amounts {
  const totals = new Map<string, number>();
  for (const name in resources) totals.set(name, resources[name] as number);
  for (const part of parts) addAmounts(totals, new Map(Object.entries(part.resources ?? {})), part.count);
  return totals;
}
