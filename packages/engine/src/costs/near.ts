import type { Host, Tree } from '@berth/fleet';
import type { Cost } from './cost.ts';

/** The mean distance to the providers in `near`, as a share of the greatest distance. */
export const near: Cost = {
  name: 'near',
  steady: true,
  // Where they are, not what they are called: a ranking needn't hear that one of them has moved.
  shape: ({ definition }, fleet) =>
    definition.near?.map((name) => {
      const tree = fleet.provider(name)?.tree;
      return tree && [tree.report.shared ? null : tree.name, ...tree.topology];
    }),
  ofHost(host, { definition }, fleet) {
    if (!definition.near) return 0;
    const levels = fleet.policy.topologyLevels;
    const sum = definition.near.reduce(
      (total, name) => total + distance(host, fleet.provider(name)?.tree, levels),
      0,
    );
    return sum / definition.near.length / (levels.length + 1);
  },
};

function distance(host: Host, other: Tree | undefined, levels: readonly string[]): number {
  if (other?.root === host.root) return 0;
  const shared = levels.findIndex(
    (level) => host.topology.has(level) && host.topology.get(level) === other?.topology.get(level),
  );
  return 1 + (shared < 0 ? levels.length : shared);
}
