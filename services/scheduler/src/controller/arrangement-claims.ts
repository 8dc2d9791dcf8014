// The background claims that carry out a plan for waits and moves.
import { isDeepStrictEqual } from 'node:util';
import {
  type Arrangement,
  assumeArrangement,
  assumeEvictions,
  type Consumer,
  evictionCeilingOf,
  type Fleet,
  type InstanceEntity,
  moverOf,
  mustLeave,
  type PlacedTask,
  type Proposal,
  type Reservation,
  subtractAllocations,
  TentativeChanges,
} from '@berth/state';
import { arrangementFieldsOf, type BackgroundDecision, backgroundHeader, instanceRefOf } from '../claims/decision.ts';
import { reservationDecision } from './reservations.ts';

/** One claim for the whole arrangement, in the name of `subject`, which is one of its consumers. */
export function arrangementDecision(arrangement: Arrangement, subject: Consumer, fleet: Fleet): BackgroundDecision {
  const own = arrangement.tasks.filter(({ consumer }) => consumer === subject);
  const { placements, ...fields } = { ...backgroundHeader(subject, fleet), ...arrangementFieldsOf(arrangement, own) };
  const tentative = new TentativeChanges(fleet);
  assumeArrangement(arrangement, tentative);
  return {
    claim:
      subject.type === 'wait'
        ? { type: 'landing', ...fields, placements }
        : { type: 'relocation', ...fields, claim: subject.claim, to: placements[0] as Proposal },
    tentative,
    priority: own[0]?.needs.rank.priority,
    ceiling: own[0] && evictionCeilingOf(own[0].needs.rank),
    subjects: [
      subject,
      ...arrangement.tasks.flatMap(({ consumer }) => (consumer && consumer !== subject ? consumer : [])),
    ],
  };
}

/**
 * Reserves the destinations of moves that can't start yet, so that nothing of a lower rank takes them meanwhile. The
 * first instance that must leave also holds the places of the members that only go along.
 */
export function moveReservations({ tasks, victims }: Arrangement, fleet: Fleet): BackgroundDecision[] {
  const isLeaving = (task: PlacedTask): boolean => mustLeave(moverOf(task) as InstanceEntity, fleet);
  return tasks.filter(isLeaving).flatMap((task, index) => {
    const mover = moverOf(task) as InstanceEntity;
    const placements = [task, ...(index === 0 ? tasks.filter((each) => !isLeaving(each)) : [])].map(addedByMove);
    const { places = [], blockers = 0 } = mover.reservation ?? {};
    const isKnown =
      victims.length > 0 === blockers > 0 &&
      places.length === placements.length &&
      placements.every((placement, at) => isSamePlace(placement, places[at]));
    return isKnown ? [] : reservationDecision(mover, { placements, blockers: victims.length }, fleet);
  });
}

function addedByMove(task: PlacedTask): Proposal {
  const [to, from] = [task.placements[0] as Proposal, moverOf(task) as InstanceEntity];
  return to.host === from.host ? { ...to, allocations: subtractAllocations(to.allocations, from.allocations) } : to;
}

export function isAsReserved({ consumer, placements }: PlacedTask): boolean {
  return isSamePlace(placements[0] as Proposal, consumer?.reservation?.places[0]);
}

function isSamePlace({ host, suppliers }: Proposal, reserved: Reservation['places'][number] | undefined): boolean {
  return host === reserved?.host && isDeepStrictEqual(suppliers, reserved.suppliers);
}

/** The freed capacity is assumed at once, because it may make another eviction unnecessary. */
export function sheddingDecision(subject: InstanceEntity, fleet: Fleet): BackgroundDecision {
  const tentative = new TentativeChanges(fleet);
  assumeEvictions([subject], () => true, tentative);
  return { claim: { type: 'shedding', v: 1, ...instanceRefOf(subject) }, tentative, subjects: [subject] };
}
