import { canonicalJson } from '@berth/contracts';
import { canSupply, type Demand, type Host, type Needs, type Provider } from '@berth/fleet';
import { declares } from './demands.ts';

const MOST_ROUTES = 256;

/**
 * One way to split an instance's demands between a host's tree and its pools. Given the split, the two sides are
 * searched and priced apart, so a change to a pool leaves the side of every host as it was.
 */
export interface Route {
  /** How many units of each demand come from each side. */
  readonly fromTree: readonly number[];
  readonly fromPools: readonly number[];
  /** The host's pools that have the classes asked of them. */
  readonly pools: readonly Provider[];
}

/** A host's routes, and whether there were too many to list. They depend on no more of a pool than its classes. */
export function routesOf(host: Host, needs: Needs): { routes: Route[]; cut: boolean } {
  const { demands } = needs;
  if (host.pools.length === 0)
    return {
      routes: [
        routeOf(
          host,
          needs,
          demands.map(() => 0),
        ),
      ],
      cut: false,
    };
  const routes: Route[] = [];
  const fromPools: number[] = [];
  const ranges = demands.map((demand) => pooledRange(host, demand, needs));
  let steps = 0;
  let cut = false;
  const extend = (): void => {
    const [demand, range] = [demands[fromPools.length], ranges[fromPools.length]];
    if (!demand || !range) {
      routes.push(routeOf(host, needs, [...fromPools]));
      return;
    }
    for (let units = range.least; units <= range.most; units++) {
      cut ||= routes.length >= MOST_ROUTES || ++steps > MOST_ROUTES * demands.length;
      if (cut) return;
      fromPools.push(units);
      if (isWorthTrying(fromPools, demand, range.twin, needs)) extend();
      fromPools.pop();
    }
  };
  if (ranges.every(({ least, most }) => least <= most)) extend();
  return { routes, cut };
}

interface Range {
  readonly least: number;
  readonly most: number;
  /** The last earlier demand that this one could swap places with. */
  readonly twin: Demand | undefined;
}

function pooledRange(host: Host, demand: Demand, needs: Needs): Range {
  const inTree = host.providers.filter((provider) => canSupply(provider, demand)).length;
  const least = Math.max(0, demand.count - inTree);
  const most = Math.min(demand.count, host.pools.filter((pool) => declares(pool, demand)).length);
  const kind = (of: Demand): string =>
    canonicalJson([
      of.amounts,
      of.count,
      of.capabilities,
      !of.part,
      needs.subtrees.map((all) => all.includes(of)),
    ]);
  const earlier = least < most ? needs.demands.slice(0, demand.index) : [];
  return { least, most, twin: earlier.findLast((other) => kind(other) === kind(demand)) };
}

/** Identical demands are counted, not permuted; and no pool is above or below any other provider. */
function isWorthTrying(
  fromPools: readonly number[],
  demand: Demand,
  twin: Demand | undefined,
  needs: Needs,
): boolean {
  if (twin && (fromPools[demand.index] ?? 0) > (fromPools[twin.index] ?? 0)) return false;
  return needs.subtrees.every((members) => {
    const decided = members.filter(({ index }) => index < fromPools.length);
    return (
      decided.every(({ index }) => fromPools[index] === 0) ||
      decided.every(({ index, count }) => fromPools[index] === count)
    );
  });
}

function routeOf(host: Host, { demands }: Needs, fromPools: readonly number[]): Route {
  return {
    fromTree: demands.map(({ index, count }) => count - (fromPools[index] ?? 0)),
    fromPools,
    pools: host.pools.filter((pool) =>
      demands.some((demand) => fromPools[demand.index] && declares(pool, demand)),
    ),
  };
}
