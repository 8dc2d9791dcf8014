import type { Reason } from '@berth/contracts';
import { needsOfWait } from '@berth/fleet';
import type { Desk } from '../decide.ts';
import type { Flights } from './flights.ts';
import { headerOf } from './landings.ts';
import type { Service } from './line.ts';

/** An instance that lost its place knows why. This adds, once, why it finds no other. */
export function obstacles({ fleet, engine }: Desk, flights: Flights): Service {
  /** Those that lose their places together are mostly alike, and an explanation looks at every host. */
  let last: { kind: string; version: number; reason: Reason } | undefined;
  return {
    concerns: (wait) => !wait.reason.funnel && !wait.obstacle && !flights.has(wait, 'landing', 'obstacle'),
    isSpecial: () => false,
    attempt(waiter) {
      const { wait, workload, kind } = waiter;
      if (last?.kind !== kind || last.version !== fleet.version) {
        const decision = engine.place(needsOfWait(wait, workload), wait.instances.length);
        if (!('reason' in decision)) return undefined;
        last = { kind, version: fleet.version, reason: decision.reason };
      }
      return { claim: { type: 'obstacle', ...headerOf(waiter), reason: last.reason }, subject: wait };
    },
  };
}
