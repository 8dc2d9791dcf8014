// The parts of a request's needs that depend on the fleet: its rank among quotas, and when it would end.

import { countOf, type Definition, definitionOf, isPreemptibleWork, priorityOf } from '@berth/api';
import { sumOf } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import type { WorkloadEntity } from '../formats/entities.ts';
import { hardAffinitiesOf, type Needs, type NeedsOptions, needsOf } from '../model/needs.ts';
import { type Consumer, instanceNumbersIn } from '../model/occupants.ts';
import { LAST_ARRIVAL, type QueueRank, rankOfNewRequest } from '../model/queue-rank.ts';
import { usesSpareRoom } from '../model/stays.ts';
import { guarantorFor } from './quota.ts';

/** The needs of `count` new instances. For a workload that exists, pass its key as `workload`. */
export function needsIn(fleet: Fleet, definition: Definition, count: number, options: NeedsOptions = {}): Needs {
  const { workload, rank = rankOfNewRequest(priorityOf(definition), guarantorFor(definition, count, fleet)) } = options;
  const known =
    workload === undefined || definition.durationSeconds === undefined ? undefined : fleet.endTimes.get(workload);
  const endsAt = options.endsAt ?? known ?? endOf(definition, fleet.time);
  const isEvictable = fleet.policy.preemption && isPreemptibleWork(definition);
  return needsOf(definition, Object.assign({ rank, isEvictable }, options, { endsAt }));
}

export function needsOfBoot(boot: Definition, fleet: Fleet, options: NeedsOptions = {}): Needs {
  const definition = definitionOf(boot);
  if (definition.startAt === undefined) return needsIn(fleet, definition, countOf(definition), options);
  const rank = { ...rankOfNewRequest(priorityOf(definition)), isBooking: true };
  return needsIn(fleet, definition, countOf(definition), { ...options, rank, startAt: Date.parse(definition.startAt) });
}

/** When a workload ends that is first placed at this time. A booking has its own times. */
export function endOf({ startAt, durationSeconds }: Definition, placedAt: number): number | undefined {
  if (durationSeconds === undefined) return undefined;
  return (startAt === undefined ? placedAt : Date.parse(startAt)) + Math.ceil(durationSeconds * 1000);
}

/** An instance that lost its host keeps its workload's arrival, and so its position in the queue. */
export function rankOf(consumer: Consumer, { definition, arrival, workload }: WorkloadEntity, fleet: Fleet): QueueRank {
  const rank = { priority: priorityOf(definition), arrival, instance: instanceNumbersIn(consumer)[0] ?? 0 };
  const isBooking = consumer.type === 'wait' && definition.startAt !== undefined;
  if (usesSpareRoom(consumer, definition, fleet.policy)) return { ...rank, isBooking, usesSpareRoom: true };
  if (isBooking) return { ...rank, isBooking };
  if (!fleet.tenants.competitorFor(definition.tenant).settings) return rank;
  if (consumer.type === 'instance') return { ...rank, guarantor: guarantorFor(definition, 0, fleet) };
  const startsAsOne = definition.gang || hardAffinitiesOf(definition).length > 0;
  const together = startsAsOne ? [...(fleet.workload(workload)?.waits.values() ?? [])] : [consumer];
  return {
    ...rank,
    guarantor: guarantorFor(
      definition,
      sumOf(together, ({ instances }) => instances.length),
      fleet,
    ),
    seniority: consumer.whole && (consumer.reservation?.seniority ?? LAST_ARRIVAL),
  };
}
