import type { Reason } from '@berth/api';
import { type Engine, reasonForPluginError } from '@berth/engine';
import { type Consumer, isAdmitted, mayRelocate } from '@berth/state';
import type { InFlightClaims } from '../claims/claim-protocol.ts';
import { backgroundHeader } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import type { ConsumerHandler } from './consumer-queue.ts';

/** Records, once, why no host takes an instance that has lost its host or must leave it. */
export function recordObstacles({ fleet, engine }: SchedulingContext, inFlight: InFlightClaims): ConsumerHandler {
  /** Instances that leave together are mostly alike, and an explanation may scan every host, so one is cached. */
  let last: { key: string; version: number; reason: Reason } | undefined;
  return {
    appliesTo: (consumer) =>
      !consumer.obstacle &&
      // A reason with a funnel already explains why no host fits.
      (consumer.type === 'wait'
        ? !consumer.reason.funnel && consumer.startAt === undefined
        : !consumer.reservation && mayRelocate(consumer, fleet)) &&
      !inFlight.hasClaimFor(consumer, 'landing', 'relocation', 'shedding', 'reservation', 'obstacle'),
    mayFitWhenPeersFail: () => false,
    isEligible: (consumer) => isAdmitted(consumer, fleet),
    attempt(consumer, { key }) {
      if (!fleet.isCounted(consumer)) return [];
      if (last?.key !== key || last.version !== fleet.version) {
        const reason = whyUnplaceable(consumer, engine);
        if (!reason) return 'failed';
        last = { key, version: fleet.version, reason };
      }
      const claim = { type: 'obstacle', ...backgroundHeader(consumer, fleet), reason: last.reason } as const;
      return [{ claim, subjects: [consumer] }];
    },
  };
}

function whyUnplaceable(consumer: Consumer, engine: Engine): Reason | undefined {
  try {
    return engine.explainConsumer(consumer);
  } catch (error) {
    return reasonForPluginError(error);
  }
}
