import type { Clock } from '@berth/base';
import type { Solver } from '@berth/engine';
import { TentativeChanges } from '@berth/state';
import type { FaultInjector } from './fault-injector.ts';

export const SOLVER = 'last-first';

/** Stands in for `milp`, which needs real time. It returns after a delay, during which the fleet keeps changing. */
export function lastFirstSolver(injector: FaultInjector, clock: Clock): Solver {
  return {
    name: SOLVER,
    async solve({ jobs, fleet, engine }) {
      const plan = TentativeChanges.whatIf(fleet, (tentative) =>
        jobs.toReversed().map(({ needs, count }) => {
          const placements = engine.find(needs, count);
          for (const placement of placements ?? []) tentative.add(placement, needs.memberships);
          return placements;
        }),
      );
      await new Promise<void>((resolve) => clock.after(4 * injector.latencyMs(), resolve));
      return { plan: plan.reverse() };
    },
  };
}
