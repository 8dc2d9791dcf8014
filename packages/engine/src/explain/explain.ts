import type { Reason } from '@berth/contracts';
import type { Host } from '@berth/fleet';
import type { Inquiry } from '../offers.ts';
import { routesOf } from '../routes.ts';
import { search } from '../search/search.ts';
import type { Census } from './census.ts';
import { describeStage, stagesOf } from './funnel.ts';
import { describeShortfall, lacksOnlyCapacity, nearMissOf, shortfallOf } from './shortfall.ts';

const MOST_NEAR_MISSES = 3;

/** Why no host takes the next instance, while the fleet holds the `fitted` ones that did find a place. */
export function explain(census: Census, inquiry: Inquiry, fitted: number, count: number): Reason {
  const { needs, fleet, effort } = inquiry;
  if (fleet.hosts.size === 0) {
    return { code: 'no-match', message: 'no host has reported its inventory yet', funnel: [], nearest: [] };
  }
  const firstRoomRule = census.rules.findIndex(({ kind }) => kind === 'room');
  const couldFit = fitted > 0 || anyFitsWhenEmpty(census, firstRoomRule, inquiry);
  const stages = stagesOf(census, inquiry);
  const shortfalls = census.closest(MOST_NEAR_MISSES).map((host) => shortfallOf(host, needs));
  const [closest] = shortfalls;

  const clauses = stages.map(describeStage);
  if (effort.cut) {
    clauses.push('the search reached its bound before it had tried every arrangement, so there may be room');
  } else if (closest) {
    const lead = stages.length > 0 ? 'the closest' : 'no host has room; the closest';
    clauses.push(`${lead}, ${closest.host.name}, ${describeShortfall(closest, needs)}`);
  }
  if (!couldFit) {
    if (!census.hostsFrom(firstRoomRule).next().done && !effort.cut)
      clauses.push('no host could take it even if empty');
    clauses.push(...fleet.constraints.flatMap((constraint) => constraint.unknowns?.(needs, fleet) ?? []));
  }
  const funnel = stages.map(({ rule, removed, left }) => ({ rule, removed, left }));
  if (closest) funnel.push({ rule: 'capacity', removed: census.countAt(census.rules.length), left: 0 });
  const certain = couldFit ? 'no-capacity' : 'no-match';
  return {
    code: effort.cut ? 'search-limit' : certain,
    message: preamble(fitted, count) + clauses.join('; '),
    funnel,
    nearest: shortfalls.filter(lacksOnlyCapacity).map(nearMissOf),
  };
}

function preamble(fitted: number, count: number): string {
  return fitted === 0
    ? ''
    : `only ${fitted} of the ${count} instances ${fitted === 1 ? 'fits' : 'fit'}; for the next, `;
}

function anyFitsWhenEmpty(census: Census, firstRoomRule: number, inquiry: Inquiry): boolean {
  for (const host of census.hostsFrom(firstRoomRule)) if (fitsWhenEmpty(host, inquiry)) return true;
  return false;
}

export function fitsWhenEmpty(host: Host, { needs, fleet, effort }: Inquiry): boolean {
  const common = { needs, policy: fleet.policy, asIfEmpty: true };
  return routesOf(host, needs).routes.some(
    ({ fromTree, fromPools, pools }) =>
      search({ ...common, providers: pools, units: fromPools }, effort) &&
      search({ ...common, providers: host.providers, units: fromTree }, effort),
  );
}
