import { startVirtualCluster } from '@berth/simulator';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';

const SEEDS = Number(process.env.RECOVERY_SEEDS ?? 60);
const CLASSES = ['VCPU', 'MEMORY_MB'];

interface Guest {
  size: number[];
  /** At most one member of a group may be in a rack. */
  group?: string;
}
interface Target {
  capacity: number[];
  rack: string;
}

const resourcesOf = (amounts: number[]) => Object.fromEntries(amounts.map((amount, at) => [CLASSES[at], amount]));

/** Tries every assignment of guests to hosts. */
function arrangementExists(guests: Guest[], hosts: Target[], chosen: Target[] = []): boolean {
  const guest = guests[chosen.length];
  if (!guest) return true;
  const usedOn = (host: Target, at: number): number =>
    chosen.reduce((sum, each, index) => sum + (each === host ? guests[index].size[at] : 0), 0);
  return hosts.some(
    (host) =>
      guest.size.every((amount, at) => amount + usedOn(host, at) <= host.capacity[at]) &&
      chosen.every(({ rack }, index) => !guest.group || guests[index].group !== guest.group || rack !== host.rack) &&
      arrangementExists(guests, hosts, [...chosen, host]),
  );
}

const bootOf = ({ size, group }: Guest, index: number) => ({
  type: 'boot',
  workload: `w${index}`,
  resources: resourcesOf(size),
  groups: group ? [{ name: group, policy: 'anti-affinity', level: 'rack' }] : [],
});

const inventoryOf = ({ capacity, rack }: Target, index: number) => ({
  type: 'provider.inventory',
  provider: `h${index}`,
  inventory: resourcesOf(capacity),
  topology: { rack },
});

/** Boots on hosts of their own, takes those away in one change, and counts the workloads that find no other. */
async function strandedAfter(
  status: string,
  strategy: string,
  boots: object[],
  inventories: object[],
): Promise<number> {
  const cluster = await startVirtualCluster();
  try {
    const sources = ['s0', 's1', 's2'];
    await cluster.sendOne({ type: 'policy.set', policy: { strategy } });
    await cluster.sendTogether(
      sources.map((provider) => ({
        type: 'provider.inventory',
        provider,
        inventory: { VCPU: 10_000, MEMORY_MB: 10_000, VGPU: 10_000 },
        topology: { rack: provider, zone: provider },
      })),
    );
    const booted = await cluster.sendTogether(boots);
    expect(booted.filter((result) => result.status !== 'placed')).toEqual([]);
    await cluster.sendTogether(inventories);
    await cluster.sendOne({ type: 'provider.set', providers: sources, status });
    const destinations = (await cluster.workloads()).map(
      ({ instances: [instance] }) => instance?.move?.to ?? instance?.reserved ?? instance?.host,
    );
    return destinations.filter((host) => !host?.startsWith('h')).length;
  } finally {
    await cluster.stop();
  }
}

/** Hosts that these guests fill to the last unit. */
function exactlyFilledBy(guests: Guest[], count: number, random: Rng): Target[] {
  const hosts = Array.from({ length: count }, () => ({ capacity: [0, 0], rack: random.pick(['r1', 'r2', 'r3']) }));
  for (const [index, { size }] of guests.entries()) {
    const { capacity } = index < count ? hosts[index] : random.pick(hosts);
    for (const [at, amount] of size.entries()) capacity[at] += amount;
  }
  return hosts;
}

const changeOf = (random: Rng) =>
  [random.pick(['fenced', 'draining']), random.pick(['spread', 'pack'])] as [status: string, strategy: string];

test('a drain or a failover places all that leaves if and only if brute force can', async () => {
  let solvable = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = new Rng(seed);
    const guests = Array.from({ length: random.between(4, 10) }, (_, index) => ({
      size: [random.between(1, 6), random.between(1, 8)],
      group: index < 3 && random.chance(0.6) ? 'apart' : undefined,
    }));
    const hosts = exactlyFilledBy(guests, random.between(2, 4), random);
    for (const { capacity } of hosts) capacity[random.between(0, 1)] += random.pick([0, 0, 1, 2]);
    const exists = arrangementExists(guests, hosts);
    expect(
      (await strandedAfter(...changeOf(random), guests.map(bootOf), hosts.map(inventoryOf))) === 0,
      `seed ${seed}`,
    ).toBe(exists);
    solvable += Number(exists);
  }
  expect(solvable).toBeGreaterThan(SEEDS / 4);
  expect(solvable).toBeLessThan(SEEDS);
});

test('64 instances are placed on hosts that they fill to the last unit', async () => {
  for (let seed = 0; seed < SEEDS / 15; seed++) {
    const random = new Rng(seed);
    const guests = Array.from({ length: 64 }, () => ({ size: [random.between(1, 8), random.between(1, 16)] }));
    const hosts = exactlyFilledBy(guests, random.between(3, 14), random);
    expect(await strandedAfter(...changeOf(random), guests.map(bootOf), hosts.map(inventoryOf)), `seed ${seed}`).toBe(
      0,
    );
  }
});

const LEVELS = ['host', 'rack', 'zone'] as const;

/**
 * Assigns guests to hosts, joins some of them in groups that this assignment satisfies, and gives each host and device
 * at most one unit more than it then needs.
 */
function plantedCase(random: Rng) {
  const racks = random.between(3, 5);
  const hosts = random.times(6, 10, (index) => ({
    host: `h${index}`,
    rack: `r${index % racks}`,
    zone: `z${(index % racks) % 2}`,
    inventory: { VCPU: random.between(0, 1), MEMORY_MB: random.between(0, 1) },
    devices: [1, 1],
  }));
  const levels = random.pick([['host'], ['rack'], ['rack'], LEVELS] as const);
  const hasDevices = random.chance(0.5);
  const boots = random.times(18, 30, (index) => {
    const host = hosts[index] ?? random.pick(hosts);
    const [VCPU, MEMORY_MB] = [random.between(1, 6), random.between(1, 8)];
    const VGPU = hasDevices && random.chance(0.5) ? random.between(1, 4) : 0;
    host.inventory.VCPU += VCPU;
    host.inventory.MEMORY_MB += MEMORY_MB;
    host.devices[random.between(0, 1)] += VGPU;
    const groups = random.subset(levels, 0.4).map((level) => ({ name: host[level], policy: 'affinity', level }));
    return { type: 'boot', workload: `w${index}`, resources: { VCPU, MEMORY_MB, ...(VGPU ? { VGPU } : {}) }, groups };
  });
  const inventories = hosts.map(({ host, rack, zone, inventory, devices }) => ({
    type: 'provider.inventory',
    provider: host,
    inventory,
    topology: { rack, zone },
    children: devices.map((VGPU, index) => ({ provider: `${host}-gpu${index}`, inventory: { VGPU } })),
  }));
  return { boots, inventories };
}

test('a drain or a failover finds a planted arrangement of affinity groups and devices', async () => {
  for (let seed = 0; seed < SEEDS / 6; seed++) {
    const random = new Rng(seed);
    const { boots, inventories } = plantedCase(random);
    expect(await strandedAfter(...changeOf(random), boots, inventories), `seed ${seed}`).toBe(0);
  }
});

test('a group that fills its only domain to the last unit is placed', async () => {
  for (let seed = 0; seed < SEEDS / 20; seed++) {
    const random = new Rng(seed);
    const guests = random.times(24, 24, () => ({ size: [random.between(1, 8), random.between(1, 16)] }));
    const hosts = exactlyFilledBy(guests, 6, random).map((host) => ({ ...host, rack: 'r1' }));
    const groups = [{ name: 'together', policy: 'affinity', level: 'rack' }];
    const boots = guests.map((guest, index) => ({ ...bootOf(guest, index), groups }));
    expect(await strandedAfter(...changeOf(random), boots, hosts.map(inventoryOf)), `seed ${seed}`).toBe(0);
  }
});
