// The background claims that carry out a plan for waits and moves.
import {
  type Arrangement,
  assumeArrangement,
  assumeEvictions,
  type Consumer,
  type Fleet,
  type InstanceEntity,
  moverOf,
  mustLeave,
  type PlacedTask,
  type Proposal,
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
    subjects: [
      subject,
      ...arrangement.tasks.flatMap(({ consumer }) => (consumer && consumer !== subject ? consumer : [])),
    ],
  };
}

/** Reserves the destinations of moves that can't start yet, so that nothing of a lower rank takes them meanwhile. */
export function moveReservations({ tasks, victims }: Arrangement, fleet: Fleet): BackgroundDecision[] {
  return tasks.flatMap((task) => {
    const mover = moverOf(task);
    if (!mover || !mustLeave(mover, fleet)) return [];
    const placements = task.placements.map(({ instance, host, allocations }) => ({
      instance,
      host,
      allocations: subtractAllocations(allocations, host === mover.host ? mover.allocations : {}),
    }));
    const isKnown = isAsReserved(task) && victims.length > 0 === Boolean(mover.reservation?.blockers);
    return isKnown ? [] : reservationDecision(mover, { placements, blockers: victims.length }, fleet);
  });
}

export function isAsReserved({ consumer, placements }: PlacedTask): boolean {
  return consumer?.reservation?.places[0]?.host === placements[0]?.host;
}

/** The freed capacity is assumed at once, because it may make another eviction unnecessary. */
export function sheddingDecision(subject: InstanceEntity, fleet: Fleet): BackgroundDecision {
  const tentative = new TentativeChanges(fleet);
  assumeEvictions([subject], () => true, tentative);
  return { claim: { type: 'shedding', v: 1, ...instanceRefOf(subject) }, tentative, subjects: [subject] };
}
