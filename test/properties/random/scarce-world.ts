import type { Definition } from '@berth/api';
import type { Rng } from '../../harness/rng.ts';
import { POOLS } from './providers.ts';
import { parseDefinition } from './requests.ts';
import { hostNames, World } from './world.ts';

const SHAPES: Definition[] = [
  { resources: { VCPU: 1 } },
  { resources: { VCPU: 1, DISK_GB: 2 } },
  { resources: { VCPU: 1, DISK_GB: 2 } },
  { resources: { DISK_GB: 2, ADDRESS: 1 } },
  { resources: { VCPU: 1, DISK_GB: 1 }, parts: [{ resources: { DISK_GB: 2 } }] },
  { resources: { VCPU: 1 }, parts: [{ resources: { DISK_GB: 1 }, count: 2 }] },
  { resources: { DISK_GB: 1 }, parts: [{ resources: { GPU: 1 }, count: 2 }] },
  { parts: [{ resources: { GPU: 1 } }, { resources: { GPU: 2 } }] },
];

/** A fleet with scarce capacity and overlapping limits, where one instance's best host is often the next's only one. */
export function randomScarceWorld(random: Rng): { world: World; definition: Definition } {
  const world = new World();
  const randomTotal = (min: number, max: number) => ({ total: random.between(min, max) });
  world.put({ type: 'policy', policy: { strategy: random.pick(['spread', 'pack']) } });
  for (const provider of POOLS) {
    world.put(
      {
        type: 'provider',
        provider,
        shared: true,
        inventory: { DISK_GB: randomTotal(1, 5), ADDRESS: randomTotal(0, 2) },
      },
      { type: 'membership', aggregate: provider, provider },
    );
  }
  for (const provider of hostNames(random.between(2, 4))) {
    world.put({
      type: 'provider',
      provider,
      inventory: { VCPU: randomTotal(1, 3), ...(random.chance(0.3) && { DISK_GB: randomTotal(1, 4) }) },
      topology: { rack: random.pick(['r1', 'r2', 'r3']), feed: random.pick(['f1', 'f2', 'f3']) },
      children: random.times(2, 3, (index) => ({
        provider: `${provider}/gpu${index}`,
        inventory: { GPU: randomTotal(1, 3) },
      })),
    });
    for (const aggregate of random.subset(POOLS, 0.5)) world.put({ type: 'membership', aggregate, provider });
  }
  const groups = random
    .subset(['host', 'rack', 'feed'], 0.4)
    .map((level) =>
      random.chance(0.15)
        ? { name: level, level, policy: 'affinity' as const }
        : { name: level, level, policy: 'anti-affinity' as const, max: random.between(1, 2) },
    );
  return { world, definition: parseDefinition(random.pick(SHAPES), { groups }) };
}
