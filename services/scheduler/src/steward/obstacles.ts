import type { Reason } from '@berth/contracts';
import type { Engine } from '@berth/engine';
import { type Needs, needsOfWait } from '@berth/fleet';
import { reasonForPlugin } from '@berth/plugins';
import type { Desk } from '../desk.ts';
import type { Flights } from './flights.ts';
import { headerOf } from './landings.ts';
import type { Treatment } from './line.ts';

/** An instance that lost its place knows why. This adds, once, why it finds no other. */
export function obstacles({ fleet, engine }: Desk, flights: Flights): Treatment {
  /** Those that lose their places together are mostly alike, and an explanation may look at every host. */
  let last: { kind: string; version: number; reason: Reason } | undefined;
  return {
    concerns: (wait) => !wait.reason.funnel && !wait.obstacle && !flights.has(wait, 'landing', 'obstacle'),
    isSpecial: () => false,
    attempt(waiter) {
      const { wait, workload, kind } = waiter;
      if (last?.kind !== kind || last.version !== fleet.version) {
        const reason = obstacleTo(needsOfWait(wait, workload), wait.instances.length, engine);
        if (!reason) return undefined;
        last = { kind, version: fleet.version, reason };
      }
      return { claim: { type: 'obstacle', ...headerOf(waiter), reason: last.reason }, subject: wait };
    },
  };
}

function obstacleTo(needs: Needs, count: number, engine: Engine): Reason | undefined {
  try {
    const decision = engine.place(needs, count);
    return 'reason' in decision ? decision.reason : undefined;
  } catch (error) {
    return reasonForPlugin(error);
  }
}
