import type { Definition } from '@berth/contracts';
import type { Dice } from '../../peers/dice.ts';
import { World } from '../world.ts';
import { POOLS } from './providers.ts';
import { parsed } from './requests.ts';
import { hostNames } from './worlds.ts';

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

/** A fleet where everything is scarce and limits overlap, so that one instance's best place is often the next one's only. */
export function randomContest(dice: Dice): { world: World; definition: Definition } {
  const world = new World();
  const stock = (least: number, most: number) => ({ total: dice.between(least, most) });
  world.put({ type: 'policy', policy: { strategy: dice.pick(['spread', 'pack']) } });
  for (const provider of POOLS) {
    world.put(
      { type: 'provider', provider, shared: true, inventory: { DISK_GB: stock(1, 5), ADDRESS: stock(0, 2) } },
      { type: 'membership', aggregate: provider, provider },
    );
  }
  for (const provider of hostNames(dice.between(2, 4))) {
    world.put({
      type: 'provider',
      provider,
      inventory: { VCPU: stock(1, 3), ...(dice.chance(0.3) && { DISK_GB: stock(1, 4) }) },
      topology: { rack: dice.pick(['r1', 'r2', 'r3']), feed: dice.pick(['f1', 'f2', 'f3']) },
      children: dice.times(2, 3, (index) => ({
        provider: `${provider}/gpu${index}`,
        inventory: { GPU: stock(1, 3) },
      })),
    });
    for (const aggregate of dice.some(POOLS, 0.5)) world.put({ type: 'membership', aggregate, provider });
  }
  const groups = dice
    .some(['host', 'rack', 'feed'], 0.4)
    .map((level) =>
      dice.chance(0.15)
        ? { name: level, level, policy: 'affinity' as const }
        : { name: level, level, policy: 'anti-affinity' as const, max: dice.between(1, 2) },
    );
  return { world, definition: parsed(dice.pick(SHAPES), { groups }) };
}
