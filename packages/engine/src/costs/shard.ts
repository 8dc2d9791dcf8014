import { crc32 } from 'node:zlib';
import type { Policy } from '@berth/api';
import type { Cost } from './costs.ts';

/** Breaks ties among other schedulers' hosts in an order that differs for each scheduler. */
const SHARD_JITTER = 1e-3;
const TIE_BREAK_WEIGHT = 1e-5;

/** Reduces conflicts between schedulers: 0 for a host in this scheduler's shard, and about 1 for any other. */
export const shardCost: Cost = {
  name: 'shard',
  steady: true,
  shape: (needs) => needs.shard,
  ofHost({ name }, needs) {
    if (!needs.shard || needs.shard.partitions.includes(crc32(name) % needs.shard.partitionCount)) return 0;
    // The squared hash is scaled to [0, 1). Squaring keeps the order, and widens the gaps between the best hosts.
    return 1 - (SHARD_JITTER * crc32(`${name} ${needs.shard.partitions}`) ** 2) / 2 ** 64;
  },
};

/** Under `spread` the best host is empty enough for all schedulers, so shards only break ties. */
export function shardWeightOf({ strategy, costs }: Policy): number {
  return Math.max(TIE_BREAK_WEIGHT, strategy === 'spread' ? 0 : costs.strategy);
}

/** The most by which the strategy and the shard together set two hosts apart, while neither is over capacity. */
export function strategyAndShardWeightOf(policy: Policy): number {
  return policy.costs.strategy + shardWeightOf(policy);
}
