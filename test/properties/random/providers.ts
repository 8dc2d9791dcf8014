import type { Branch, FleetEntity, ProviderEntity, Stock } from '@berth/contracts';
import type { Dice } from '../../peers/dice.ts';

export const CAPABILITIES = ['hw:fast', 'hw:cpu:avx', 'os:new'];
export const POOLS = ['p1', 'p2', 'p3'];

/** Amounts are small, so that limits are met and costs tie. */
function randomStock(dice: Dice, least: number, most: number): Stock {
  const total = dice.between(least, most);
  if (dice.chance(0.75)) return { total };
  return {
    total,
    ...dice.pick([
      { reserved: 1 },
      { allocationRatio: dice.pick([0.5, 1.15, 1.5, 2]) },
      { minUnit: 2 },
      { maxUnit: 2 },
      { stepSize: 2 },
    ]),
  };
}

export function randomHost(dice: Dice, provider: string): ProviderEntity {
  const about = { type: 'provider', provider, topology: randomTopology(dice) } as const;
  if (dice.chance(0.08)) return { ...about, baremetal: dice.pick(['gold', 'gold', 'iron']) };
  const device = (name: string): Branch => ({ provider: name, inventory: { GPU: randomStock(dice, 1, 4) } });
  const numaNode = (name: string): Branch => ({
    provider: name,
    inventory: { VCPU: randomStock(dice, 2, 6), MEMORY_MB: randomStock(dice, 4, 8) },
    children: dice.times(0, 2, (index) => device(`${name}/gpu${index}`)),
  });
  const disk = dice.chance(0.5) ? { DISK_GB: randomStock(dice, 2, 8) } : {};
  const available = dice.chance(0.03) ? false : undefined;
  if (dice.chance(0.4)) {
    const children = dice.times(1, 2, (index) => numaNode(`${provider}/numa${index}`));
    return { ...about, available, inventory: disk as ProviderEntity['inventory'], children };
  }
  const inventory = { VCPU: randomStock(dice, 4, 8), MEMORY_MB: { total: 8 }, ...disk };
  const children = dice.times(0, 3, (index) => device(`${provider}/gpu${index}`));
  return { ...about, available, inventory: inventory as ProviderEntity['inventory'], children };
}

export function randomPool(dice: Dice, provider: string): ProviderEntity {
  const inventory = {
    [dice.chance(0.9) ? 'DISK_GB' : 'TAPE']: randomStock(dice, 2, 12),
    ...(dice.chance(0.3) && { ADDRESS: randomStock(dice, 1, 4) }),
  };
  return { type: 'provider', provider, shared: true, inventory, topology: randomTopology(dice) };
}

export function randomCapabilities(dice: Dice, provider: string): FleetEntity {
  const source = dice.pick(['agent', 'storage', null]);
  return { type: 'capabilities', provider, source, capabilities: dice.some(CAPABILITIES, 0.6) };
}

export function randomCondition(dice: Dice, provider: string): FleetEntity {
  const fields = dice.pick([
    { status: 'disabled' },
    { down: true },
    { cleaning: 'c0' },
    { ioOps: 1 },
    { ioOps: 2, load: { memory: 0.25 } },
    { load: { cpu: 0.5, memory: 0.25 } },
    { load: { cpu: 0.9 } },
  ] as const);
  return { type: 'condition', provider, ...fields };
}

/** Racks and power feeds cross each other. */
function randomTopology(dice: Dice): Record<string, string> {
  const places = [
    ['rack', dice.pick(['r1', 'r2', 'r3'])],
    ['feed', dice.pick(['f1', 'f2', 'f3'])],
    ['zone', dice.pick(['z1', 'z2'])],
  ];
  return Object.fromEntries(dice.some(places, 0.93));
}
