import type { Reason } from '@berth/api';
import { type Engine, reasonForPluginError } from '@berth/engine';
import { type Fleet, type Needs, needsOfWait, TentativeChanges, type WaitEntity } from '@berth/state';
import { hostsToSkip, type InFlightClaims } from '../claims/claim-protocol.ts';
import { assumePlacements } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import type { QueuedWait, WaitHandler } from './wait-reconciler.ts';

/** Places waiting instances. Like a boot, they may evict lower priorities. */
export function placeWaits({ fleet, engine, random }: SchedulingContext, inFlight: InFlightClaims): WaitHandler {
  return {
    appliesTo: (wait) => !inFlight.hasClaimFor(wait, 'landing'),
    mayFitWhenPeersFail: (wait) => wait.reservation?.blockers === 0,
    attempt(queued, changed) {
      const { wait, workload } = queued;
      const needs = needsOfWait(wait, workload);
      const mode = awaitsCleaning(wait, fleet) ? 'free-capacity' : 'eviction';
      if (changed && !engine.mightFitNow(needs, mode, changed)) return undefined;
      const found = engine.findWithPreemption(
        needs,
        wait.instances.length,
        mode,
        hostsToSkip(inFlight.conflictsOf(wait), random),
      );
      if (!found) return undefined;
      const tentative = new TentativeChanges(fleet);
      tentative.remove([wait]);
      const claim = {
        type: 'landing',
        ...waitClaimHeader(queued),
        ...assumePlacements(found, wait.instances, needs, tentative),
      } as const;
      return { claim, tentative, priority: needs.rank.priority, subject: wait };
    },
  };
}

/** The reserved node is already empty and only needs cleaning, so the wait must not evict anything else. */
export function awaitsCleaning({ reservation }: WaitEntity, fleet: Fleet): boolean {
  if (reservation?.blockers !== 0) return false;
  return reservation.places.some(({ host }) => fleet.provider(host)?.condition.cleaning !== undefined);
}

export function waitClaimHeader({ wait, workload }: Pick<QueuedWait, 'wait' | 'workload'>): {
  v: 1;
  id: string;
  workload: string;
  instance: number;
} {
  return { v: 1, id: workload.id, workload: wait.workload, instance: wait.instances[0] ?? 0 };
}

/** The `reason` of an evicted instance says why it lost its host. This records, once, why no other host takes it. */
export function explainWaits({ fleet, engine }: SchedulingContext, inFlight: InFlightClaims): WaitHandler {
  /** Instances that are evicted together are mostly alike, and an explanation may scan every host, so one is cached. */
  let last: { equivalenceClass: string; version: number; reason: Reason } | undefined;
  return {
    // A reason with a funnel already explains why no host fits.
    appliesTo: (wait) => !wait.reason.funnel && !wait.obstacle && !inFlight.hasClaimFor(wait, 'landing', 'obstacle'),
    mayFitWhenPeersFail: () => false,
    attempt(queued) {
      const { wait, workload, equivalenceClass } = queued;
      if (last?.equivalenceClass !== equivalenceClass || last.version !== fleet.version) {
        const reason = whyUnplaceable(needsOfWait(wait, workload), wait.instances.length, engine);
        if (!reason) return undefined;
        last = { equivalenceClass, version: fleet.version, reason };
      }
      return { claim: { type: 'obstacle', ...waitClaimHeader(queued), reason: last.reason }, subject: wait };
    },
  };
}

function whyUnplaceable(needs: Needs, count: number, engine: Engine): Reason | undefined {
  try {
    const result = engine.findOrExplain(needs, count);
    return 'reason' in result ? result.reason : undefined;
  } catch (error) {
    return reasonForPluginError(error);
  }
}
