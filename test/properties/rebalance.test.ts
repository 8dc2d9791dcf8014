import { type Result, startReports } from '@berth/api';
import { startVirtualCluster } from '@berth/simulator';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';

const SEEDS = Number(process.env.REBALANCE_SEEDS ?? 60);
const CLASSES = ['VCPU', 'MEMORY_MB'] as const;

type Amounts = Record<(typeof CLASSES)[number], number>;
interface Instance {
  name: string;
  size: Amounts;
  host: number;
  movable: boolean;
  antiAffinity: boolean;
}
interface World {
  capacities: Amounts[];
  instances: Instance[];
  maxMoves: number;
}
/** The final host of each instance. */
type Assignment = number[];

function randomWorld(random: Rng): World {
  const capacities = random.times(3, 4, () => ({
    VCPU: random.between(6, 16),
    MEMORY_MB: random.between(6, 16),
  }));
  const world: World = { capacities, instances: [], maxMoves: random.between(1, 5) };
  for (let index = 0; index < 6; index++) {
    world.instances.push({
      name: `w${index}`,
      size: { VCPU: random.between(1, 5), MEMORY_MB: random.between(1, 5) },
      host: random.between(0, capacities.length - 1),
      movable: random.between(0, 7) > 0,
      antiAffinity: random.between(0, 3) === 0,
    });
    if (!isSafe(world, currentAssignment(world))) world.instances.pop();
  }
  return world;
}

const currentAssignment = ({ instances }: World): Assignment => instances.map(({ host }) => host);
const movesTo = (world: World, assignment: Assignment): number =>
  assignment.filter((to, at) => to !== world.instances[at].host).length;
const usedBy = (instances: Instance[], name: keyof Amounts): number =>
  instances.reduce((sum, { size }) => sum + size[name], 0);

/** Whether the plan fits when all moves run at once and each counts on both of its hosts. */
function isSafe({ capacities, instances }: World, assignment: Assignment): boolean {
  return capacities.every((capacity, host) => {
    const there = instances.filter((instance, at) => instance.host === host || assignment[at] === host);
    return (
      there.filter(({ antiAffinity }) => antiAffinity).length <= 1 &&
      CLASSES.every((name) => usedBy(there, name) <= capacity[name])
    );
  });
}

function everyPlan(world: World): Assignment[] {
  let plans: Assignment[] = [[]];
  for (const { host, movable } of world.instances)
    plans = plans.flatMap((plan) => (movable ? [...world.capacities.keys()] : [host]).map((to) => [...plan, to]));
  return plans.filter((plan) => movesTo(world, plan) <= world.maxMoves && isSafe(world, plan));
}

function unevenness({ capacities, instances }: World, assignment: Assignment): number {
  const variances = CLASSES.map((name) => {
    const total = capacities.reduce((sum, capacity) => sum + capacity[name], 0);
    const mean = usedBy(instances, name) / total;
    const shareOf = (host: number) =>
      usedBy(
        instances.filter((_, at) => assignment[at] === host),
        name,
      ) / capacities[host][name];
    return capacities.reduce((sum, capacity, host) => sum + capacity[name] * (shareOf(host) - mean) ** 2, 0) / total;
  });
  return Math.sqrt((variances[0] + variances[1]) / 2);
}

/** Checks that each move fits once those before it have finished, and that the cell makes them all. */
async function rebalanced(world: World, goal: string): Promise<{ result: Result; assignment: Assignment }> {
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
      world.instances.map(({ name, size, host, movable, antiAffinity }) => ({
        type: 'workload.adopt',
        workload: name,
        movable,
        groups: antiAffinity ? [{ name: 'apart', policy: 'anti-affinity' }] : undefined,
        placements: [{ instance: 0, host: `${host}`, allocations: { [host]: size } }],
      })),
    );
    const result = await cluster.sendOne({ type: 'rebalance', goal, maxMoves: world.maxMoves });
    const assignment = world.instances.map(({ name, host }) =>
      Number(result.moves?.find((move) => move.workload === name)?.to ?? host),
    );
    expect(result.status).toBe(movesTo(world, assignment) > 0 ? 'moving' : 'applied');
    expect(result.warnings).toBeUndefined();
    let current = world;
    for (const { workload, to } of result.moves ?? []) {
      const next = current.instances.map((each) => (each.name === workload ? { ...each, host: Number(to) } : each));
      expect(current.instances.find(({ name }) => name === workload)?.movable).toBe(true);
      expect(
        isSafe(
          current,
          next.map(({ host }) => host),
        ),
      ).toBe(true);
      current = { ...current, instances: next };
      await cluster.sendTogether(startReports(await cluster.workloads()));
    }
    expect(result.moves?.length ?? 0).toBeLessThanOrEqual(world.maxMoves);
    expect((await cluster.workloads()).map(({ instances }) => Number(instances[0].host))).toEqual(assignment);
    return { result, assignment };
  } finally {
    await cluster.stop();
  }
}

test('pack matches the best plan of simultaneous moves in hosts and in moves, or frees more hosts', async () => {
  let moved = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const world = randomWorld(new Rng(seed));
    const { result, assignment } = await rebalanced(world, 'pack');
    const objective = (plan: Assignment) => [new Set(plan).size, movesTo(world, plan)];
    const plans = everyPlan(world);
    const [best] = plans.map(objective).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
    expect(
      objective(assignment)[0] - best[0] || Math.abs(objective(assignment)[1] - best[1]),
      `seed ${seed}`,
    ).toBeLessThanOrEqual(0);
    expect(result.after?.hostsInUse).toBe(new Set(assignment).size);
    moved += movesTo(world, assignment);
  }
  expect(moved).toBeGreaterThan(SEEDS / 2);
});

test('spread gives a feasible plan in which every move helps, at least as good as the best single move', async () => {
  let moved = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const world = randomWorld(new Rng(seed));
    const { result, assignment } = await rebalanced(world, 'spread');
    const [plans, reached] = [everyPlan(world), unevenness(world, assignment)];
    expect(result.before?.unevenness).toBeCloseTo(unevenness(world, currentAssignment(world)), 5);
    expect(result.after?.unevenness).toBeCloseTo(reached, 5);
    for (const [at, { host }] of world.instances.entries())
      if (assignment[at] !== host)
        expect(unevenness(world, assignment.with(at, host)), `seed ${seed}`).toBeGreaterThan(reached);
    const single = plans.filter((plan) => movesTo(world, plan) <= 1).map((plan) => unevenness(world, plan));
    expect(reached, `seed ${seed}`).toBeLessThan(Math.min(...single) + 0.002);
    moved += movesTo(world, assignment);
  }
  expect(moved).toBeGreaterThan(SEEDS / 2);
});
