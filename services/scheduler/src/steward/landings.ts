import type { WaitEntity } from '@berth/contracts';
import { type Fleet, needsOfWait, Trial } from '@berth/fleet';
import type { Desk } from '../desk.ts';
import { hostsToSkip, stake } from '../ruling.ts';
import type { Flights } from './flights.ts';
import type { Treatment, Waiter } from './line.ts';

/** Places what waits, evicting lower priorities as a boot would. */
export function landings({ fleet, engine, random }: Desk, flights: Flights): Treatment {
  return {
    concerns: (wait) => !flights.has(wait, 'landing'),
    isSpecial: (wait) => wait.reservation?.blockers === 0,
    attempt(waiter, changed) {
      const { wait, workload } = waiter;
      const needs = needsOfWait(wait, workload);
      const means = awaitsCleaning(wait, fleet) ? 'free-room' : 'eviction';
      if (changed && !engine.mightAdmit(needs, means, changed)) return undefined;
      const admission = engine.admit(
        needs,
        wait.instances.length,
        means,
        hostsToSkip(flights.lossesOf(wait), random),
      );
      if (!admission) return undefined;
      const trial = new Trial(fleet);
      trial.lift([wait]);
      const claim = {
        type: 'landing',
        ...headerOf(waiter),
        ...stake(admission, wait.instances, needs, trial),
      } as const;
      return { claim, trial, priority: needs.rank.priority, subject: wait };
    },
  };
}

/** Its room is vacant already, so evicting anyone else for it would be needless. */
export function awaitsCleaning({ reservation }: WaitEntity, fleet: Fleet): boolean {
  if (reservation?.blockers !== 0) return false;
  return reservation.places.some(({ host }) => fleet.provider(host)?.condition.cleaning !== undefined);
}

export function headerOf({ wait, workload }: Pick<Waiter, 'wait' | 'workload'>): {
  v: 1;
  id: string;
  workload: string;
  instance: number;
} {
  return { v: 1, id: workload.id, workload: wait.workload, instance: wait.instances[0] ?? 0 };
}
