import { formatList } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import type { Needs } from '../model/needs.ts';
import type { Constraint } from './constraint.ts';

/** An instance that keeps a share of a pool runs only where that pool is reachable. */
export const poolShares: Constraint = {
  name: 'pool-shares',
  kind: 'match',
  steady: true,
  admits: ({ pools }, needs, fleet) =>
    !needs.shares ||
    poolsWithSharesOf(needs).every((name) => pools.some((pool) => pool.name === name) && !outageOf(name, fleet)),
  shape: (needs, fleet) =>
    needs.shares && [
      poolsWithSharesOf(needs).map((name) => [name, outageOf(name, fleet)]),
      needs.demands.map(({ part, count, avoids }) => [part, count, avoids]),
    ],
  words(needs, _, fleet) {
    const pools = poolsWithSharesOf(needs).map((name) => {
      const outage = outageOf(name, fleet);
      return outage ? `pool ${name} (which is ${outage})` : `pool ${name}`;
    });
    return `can reach its data in ${formatList(pools)}`;
  },
};

export function poolsWithSharesOf({ shares }: Pick<Needs, 'shares'>): string[] {
  return Object.keys(shares?.allocations ?? {});
}

/** A disabled pool takes no new data, but still serves what it has. */
function outageOf(name: string, fleet: Fleet): string | undefined {
  const pool = fleet.provider(name);
  if (pool?.condition.down) return 'down';
  return pool?.report?.available === false ? 'in maintenance' : undefined;
}
