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

/** Puts the guests on hosts of their own, takes those away in one change, and counts the guests that find no other. */
async function strandedAfter(status: string, strategy: string, guests: Guest[], hosts: Target[]): Promise<number> {
  const cluster = await startVirtualCluster();
  const inventoryOf = (provider: string, capacity: number[], rack: string) => ({
    type: 'provider.inventory',
    provider,
    inventory: resourcesOf(capacity),
    topology: { rack },
  });
  try {
    const sources = ['s0', 's1', 's2'];
    await cluster.sendOne({ type: 'policy.set', policy: { strategy } });
    await cluster.sendTogether(sources.map((name) => inventoryOf(name, [10_000, 10_000], name)));
    const booted = await cluster.sendTogether(
      guests.map(({ size, group }, index) => ({
        type: 'boot',
        workload: `w${index}`,
        resources: resourcesOf(size),
        groups: group ? [{ name: group, policy: 'anti-affinity', level: 'rack' }] : [],
      })),
    );
    expect(booted.filter((result) => result.status !== 'placed')).toEqual([]);
    await cluster.sendTogether(hosts.map(({ capacity, rack }, index) => inventoryOf(`h${index}`, capacity, rack)));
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
    expect((await strandedAfter(...changeOf(random), guests, hosts)) === 0, `seed ${seed}`).toBe(exists);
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
    expect(await strandedAfter(...changeOf(random), guests, hosts), `seed ${seed}`).toBe(0);
  }
});
