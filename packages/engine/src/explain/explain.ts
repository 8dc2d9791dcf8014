import type { Reason } from '@berth/contracts';
import type { Host } from '@berth/fleet';
import type { Inquiry } from '../offers.ts';
import { routesOf } from '../routes.ts';
import { search } from '../search/search.ts';
import { describeStage, matchRules, roomRules, sift } from './funnel.ts';
import { byCloseness, describeShortfall, lacksOnlyCapacity, nearMissOf, shortfallOf } from './shortfall.ts';

const MOST_NEAR_MISSES = 3;

/** Why no host takes the next instance, while the fleet holds the `fitted` ones that did find a place. */
export function explain(inquiry: Inquiry, fitted: number, count: number): Reason {
  const { needs, fleet, effort } = inquiry;
  if (fleet.hosts.size === 0) {
    return { code: 'no-match', message: 'no host has reported its inventory yet', funnel: [], nearest: [] };
  }
  const matching = sift([...fleet.hosts.values()], matchRules(fleet), inquiry);
  const couldFit = fitted > 0 || matching.left.some((host) => fitsWhenEmpty(host, inquiry));
  const roomy = sift(matching.left, roomRules(fleet), inquiry);
  const stages = [...matching.stages, ...roomy.stages];
  const shortfalls = roomy.left.map((host) => shortfallOf(host, needs)).sort(byCloseness);
  const misses = shortfalls.filter(lacksOnlyCapacity).slice(0, MOST_NEAR_MISSES);
  const closest = misses[0] ?? shortfalls[0];

  const clauses = stages.map(describeStage);
  if (effort.cut) {
    clauses.push('the search reached its bound before it had tried every arrangement, so there may be room');
  } else if (closest) {
    const lead = stages.length > 0 ? 'the closest' : 'no host has room; the closest';
    clauses.push(`${lead}, ${closest.host.name}, ${describeShortfall(closest, needs)}`);
  }
  if (!couldFit) {
    if (matching.left.length > 0 && !effort.cut) clauses.push('no host could take it even if empty');
    clauses.push(...fleet.constraints.flatMap((constraint) => constraint.unknowns?.(needs, fleet) ?? []));
  }
  const funnel = stages.map(({ rule, removed, left }) => ({ rule, removed, left }));
  if (closest) funnel.push({ rule: 'capacity', removed: shortfalls.length, left: 0 });
  const certain = couldFit ? 'no-capacity' : 'no-match';
  return {
    code: effort.cut ? 'search-limit' : certain,
    message: preamble(fitted, count) + clauses.join('; '),
    funnel,
    nearest: misses.map(nearMissOf),
  };
}

function preamble(fitted: number, count: number): string {
  return fitted === 0
    ? ''
    : `only ${fitted} of the ${count} instances ${fitted === 1 ? 'fits' : 'fit'}; for the next, `;
}

function fitsWhenEmpty(host: Host, { needs, fleet, effort }: Inquiry): boolean {
  const common = { needs, policy: fleet.policy, asIfEmpty: true };
  return routesOf(host, needs).routes.some(
    ({ fromTree, fromPools, pools }) =>
      search({ ...common, providers: pools, units: fromPools }, effort) &&
      search({ ...common, providers: host.providers, units: fromTree }, effort),
  );
}
