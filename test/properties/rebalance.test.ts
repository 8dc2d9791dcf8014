import type { Result } from '@berth/contracts';
import { startVirtualCluster } from '@berth/simulator';
import { expect, test } from 'vitest';
import { Dice } from '../peers/dice.ts';

const SEEDS = Number(process.env.REBALANCE_SEEDS ?? 60);
const CLASSES = ['VCPU', 'MEMORY_MB'] as const;

type Amounts = Record<(typeof CLASSES)[number], number>;
interface Guest {
  name: string;
  size: Amounts;
  host: number;
  movable: boolean;
  apart: boolean;
}
interface World {
  capacities: Amounts[];
  guests: Guest[];
  maxMoves: number;
}
/** Where each guest ends up. */
type Homes = number[];

function randomWorld(dice: Dice): World {
  const capacities = dice.times(3, 4, () => ({ VCPU: dice.between(6, 16), MEMORY_MB: dice.between(6, 16) }));
  const world: World = { capacities, guests: [], maxMoves: dice.between(1, 5) };
  for (let index = 0; index < 6; index++) {
    world.guests.push({
      name: `w${index}`,
      size: { VCPU: dice.between(1, 5), MEMORY_MB: dice.between(1, 5) },
      host: dice.between(0, capacities.length - 1),
      movable: dice.between(0, 7) > 0,
      apart: dice.between(0, 3) === 0,
    });
    if (!isSafe(world, homesIn(world))) world.guests.pop();
  }
  return world;
}

const homesIn = ({ guests }: World): Homes => guests.map(({ host }) => host);
const movesTo = (world: World, homes: Homes): number =>
  homes.filter((to, at) => to !== world.guests[at].host).length;
const usedBy = (guests: Guest[], name: keyof Amounts): number =>
  guests.reduce((sum, { size }) => sum + size[name], 0);

/** Every move holds both its hosts, and all are under way at once. */
function isSafe({ capacities, guests }: World, homes: Homes): boolean {
  return capacities.every((capacity, host) => {
    const there = guests.filter((guest, at) => guest.host === host || homes[at] === host);
    return (
      there.filter(({ apart }) => apart).length <= 1 &&
      CLASSES.every((name) => usedBy(there, name) <= capacity[name])
    );
  });
}

function everyPlan(world: World): Homes[] {
  let plans: Homes[] = [[]];
  for (const { host, movable } of world.guests)
    plans = plans.flatMap((plan) =>
      (movable ? [...world.capacities.keys()] : [host]).map((to) => [...plan, to]),
    );
  return plans.filter((plan) => movesTo(world, plan) <= world.maxMoves && isSafe(world, plan));
}

function unevenness({ capacities, guests }: World, homes: Homes): number {
  const variances = CLASSES.map((name) => {
    const total = capacities.reduce((sum, capacity) => sum + capacity[name], 0);
    const mean = usedBy(guests, name) / total;
    const shareOf = (host: number) =>
      usedBy(
        guests.filter((_, at) => homes[at] === host),
        name,
      ) / capacities[host][name];
    return (
      capacities.reduce((sum, capacity, host) => sum + capacity[name] * (shareOf(host) - mean) ** 2, 0) /
      total
    );
  });
  return Math.sqrt((variances[0] + variances[1]) / 2);
}

async function rebalanced(world: World, goal: string): Promise<{ result: Result; homes: Homes }> {
  const cluster = await startVirtualCluster();
  try {
    await cluster.sendTogether(
      world.capacities.map((inventory, host) => ({
        type: 'provider.inventory',
        provider: `${host}`,
        inventory,
      })),
    );
    await cluster.sendTogether(
      world.guests.map(({ name, size, host, movable, apart }) => ({
        type: 'workload.adopt',
        workload: name,
        movable,
        groups: apart ? [{ name: 'apart', policy: 'anti-affinity' }] : undefined,
        placements: [{ instance: 0, host: `${host}`, allocations: { [host]: size } }],
      })),
    );
    const result = await cluster.sendOne({ type: 'rebalance', goal, maxMoves: world.maxMoves });
    const homes = world.guests.map(({ name, host }) =>
      Number(result.moves?.find((move) => move.workload === name)?.to ?? host),
    );
    expect(result.status).toBe(movesTo(world, homes) > 0 ? 'moving' : 'applied');
    expect(result.warnings).toBeUndefined();
    return { result, homes };
  } finally {
    await cluster.stop();
  }
}

test('pack leaves the fewest hosts in use by the fewest moves, as brute force does', async () => {
  let moved = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const world = randomWorld(new Dice(seed));
    const { result, homes } = await rebalanced(world, 'pack');
    const merit = (plan: Homes) => [new Set(plan).size, movesTo(world, plan)];
    const plans = everyPlan(world);
    expect(plans, `seed ${seed}`).toContainEqual(homes);
    expect(merit(homes), `seed ${seed}`).toEqual(
      plans.map(merit).sort((a, b) => a[0] - b[0] || a[1] - b[1])[0],
    );
    expect(result.after?.hostsInUse).toBe(new Set(homes).size);
    moved += movesTo(world, homes);
  }
  expect(moved).toBeGreaterThan(SEEDS / 2);
});

test('spread is safe, each of its moves is a gain, and it is at least as good as the best single move', async () => {
  let moved = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const world = randomWorld(new Dice(seed));
    const { result, homes } = await rebalanced(world, 'spread');
    const [plans, reached] = [everyPlan(world), unevenness(world, homes)];
    expect(plans, `seed ${seed}`).toContainEqual(homes);
    expect(result.before?.unevenness).toBeCloseTo(unevenness(world, homesIn(world)), 5);
    expect(result.after?.unevenness).toBeCloseTo(reached, 5);
    for (const [at, { host }] of world.guests.entries())
      if (homes[at] !== host)
        expect(unevenness(world, homes.with(at, host)), `seed ${seed}`).toBeGreaterThan(reached);
    const single = plans.filter((plan) => movesTo(world, plan) <= 1).map((plan) => unevenness(world, plan));
    expect(reached, `seed ${seed}`).toBeLessThan(Math.min(...single) + 0.002);
    moved += movesTo(world, homes);
  }
  expect(moved).toBeGreaterThan(SEEDS / 2);
});
