import { Trial } from '@berth/fleet';
import type { Clock } from '@berth/runtime';
import type { Solver } from '@berth/solver';
import type { Weather } from './weather.ts';

export const SOLVER = 'last-first';

/** Stands in for `milp`, which runs on real time. The fleet goes on changing while it thinks. */
export function lastFirstSolver(weather: Weather, clock: Clock): Solver {
  return {
    name: SOLVER,
    async solve({ jobs, fleet, engine }) {
      const plan = Trial.run(fleet, (trial) =>
        jobs.toReversed().map(({ needs, count }) => {
          const placements = engine.find(needs, count);
          for (const placement of placements ?? []) trial.hold(placement, needs.memberships);
          return placements;
        }),
      );
      await new Promise<void>((resolve) => clock.after(4 * weather.latencyMs(), resolve));
      return { plan: plan.reverse() };
    },
  };
}
