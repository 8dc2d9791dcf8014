import { canonicalJson } from '@berth/api';
import { canSupply, type Demand, type Host, type Needs, type Provider } from '@berth/state';
import { hasClassesOf } from './demands.ts';

const MAX_SPLITS = 256;

/**
 * One way to split an instance's demands between a host's tree and its pools. The two sides of a split are searched and
 * scored separately, so a change to a pool doesn't invalidate the cached host sides.
 */
export interface PoolSplit {
  /** By demand: how many units come from the tree, and how many from pools. */
  readonly fromTree: readonly number[];
  readonly fromPools: readonly number[];
  /** The host's pools that have the resource classes in `fromPools`. */
  readonly pools: readonly Provider[];
}

/** Lists a host's splits, and whether there were too many to list. They don't depend on the pools' usage. */
export function poolSplitsOf(host: Host, needs: Needs): { splits: PoolSplit[]; hitLimit: boolean } {
  const { demands } = needs;
  if (host.pools.length === 0) {
    const noUnits = demands.map(() => 0);
    return { splits: [splitOf(host, needs, noUnits)], hitLimit: false };
  }
  const splits: PoolSplit[] = [];
  const fromPools: number[] = [];
  const ranges = demands.map((demand) => pooledRange(host, demand, needs));
  let steps = 0;
  let hitLimit = false;
  const extend = (): void => {
    const [demand, range] = [demands[fromPools.length], ranges[fromPools.length]];
    if (!demand || !range) {
      splits.push(splitOf(host, needs, [...fromPools]));
      return;
    }
    for (let units = range.min; units <= range.max; units++) {
      hitLimit ||= splits.length >= MAX_SPLITS || ++steps > MAX_SPLITS * demands.length;
      if (hitLimit) return;
      fromPools.push(units);
      if (isWorthTrying(fromPools, demand, range.identicalDemand, needs)) extend();
      fromPools.pop();
    }
  };
  if (ranges.every(({ min, max }) => min <= max)) extend();
  return { splits, hitLimit };
}

interface PooledRange {
  readonly min: number;
  readonly max: number;
  /** The closest earlier demand that is interchangeable with this one. */
  readonly identicalDemand: Demand | undefined;
}

function pooledRange(host: Host, demand: Demand, needs: Needs): PooledRange {
  const inTree = host.providers.filter((provider) => canSupply(provider, demand)).length;
  const min = Math.max(0, demand.count - inTree);
  const max = Math.min(demand.count, host.pools.filter((pool) => hasClassesOf(pool, demand)).length);
  const subtreesOf = (other: Demand): boolean[] => needs.subtrees.map((members) => members.includes(other));
  const keyOf = (other: Demand): string =>
    canonicalJson([other.amounts, other.count, other.capabilities, !other.part, subtreesOf(other)]);
  const earlier = min < max ? needs.demands.slice(0, demand.index) : [];
  return { min, max, identicalDemand: earlier.findLast((other) => keyOf(other) === keyOf(demand)) };
}

/** Skips permutations of identical demands, and splits that put a `sameSubtree` list partly in pools. */
function isWorthTrying(
  fromPools: readonly number[],
  demand: Demand,
  identicalDemand: Demand | undefined,
  needs: Needs,
): boolean {
  if (identicalDemand && (fromPools[demand.index] ?? 0) > (fromPools[identicalDemand.index] ?? 0)) return false;
  return needs.subtrees.every((members) => {
    const decided = members.filter(({ index }) => index < fromPools.length);
    return (
      decided.every(({ index }) => fromPools[index] === 0) ||
      decided.every(({ index, count }) => fromPools[index] === count)
    );
  });
}

function splitOf(host: Host, { demands }: Needs, fromPools: readonly number[]): PoolSplit {
  return {
    fromTree: demands.map(({ index, count }) => count - (fromPools[index] ?? 0)),
    fromPools,
    pools: host.pools.filter((pool) => demands.some((demand) => fromPools[demand.index] && hasClassesOf(pool, demand))),
  };
}
