import { branchesOf, type GroupRule, type Proposal } from '@berth/contracts';
import type { Dice } from '../../peers/dice.ts';
import { type Way, waysNow } from '../oracle/brute-force.ts';
import { World } from '../world.ts';
import { POOLS, randomCapabilities, randomCondition, randomHost, randomPool } from './providers.ts';
import { parsed, randomFlavor, randomGroup } from './requests.ts';
import { AGGREGATES, randomAggregate, randomPolicy } from './settings.ts';

export function hostNames(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `h${index + 1}`);
}

export function randomWorld(dice: Dice, hosts: readonly string[]): World {
  const world = new World();
  world.put(
    randomPolicy(dice),
    ...AGGREGATES.map((name) => randomAggregate(dice, name)),
    ...dice.shuffle(hosts).map((name) => randomHost(dice, name)),
    ...dice.some(POOLS, 0.7).map((name) => randomPool(dice, name)),
  );
  for (const { name: provider, root } of world.cell().nodes) {
    if (dice.chance(0.8)) world.put(randomCapabilities(dice, provider));
    if (dice.chance(0.1)) world.put(randomCondition(dice, provider));
    for (const aggregate of dice.some(AGGREGATES, provider === root.provider ? 0.4 : 0.03))
      world.put({ type: 'membership', aggregate, provider });
  }
  dice.times(0, hosts.length, () => addResident(dice, world));
  return world;
}

/** Makes one change of any kind that the ledger can hold. */
export function changeAtRandom(dice: Dice, world: World, hosts: readonly string[]): void {
  const { entities } = world;
  const reported = entities.flatMap((entity) => (entity.type === 'provider' ? branchesOf(entity) : []));
  const provider = dice.pick([...hosts, ...POOLS, ...reported.map((branch) => branch.provider)]);
  const aggregate = dice.pick(AGGREGATES);
  const workloads = entities.flatMap((entity) => (entity.type === 'workload' ? entity.workload : []));
  const removeOne = (...types: string[]) =>
    world.remove(...dice.shuffle(entities.filter(({ type }) => types.includes(type))).slice(0, 1));
  dice.pick([
    () => world.put(randomHost(dice, dice.pick(hosts))),
    () => world.put(randomPool(dice, dice.pick(POOLS))),
    () => world.put(randomCapabilities(dice, provider)),
    () => world.put(randomCondition(dice, provider)),
    () => world.put(randomAggregate(dice, aggregate)),
    () => world.put({ type: 'membership', aggregate, provider: dice.pick([provider, dice.pick(POOLS)]) }),
    () => world.put(randomPolicy(dice)),
    () => addResident(dice, world),
    () => world.release(dice.pick(workloads)),
    () => world.release(dice.pick(workloads)),
    () => removeOne('condition'),
    () => removeOne('membership', 'capabilities', 'aggregate', 'policy'),
    () => deleteIfVacant(world, dice.pick([...hosts, ...POOLS])),
  ])();
}

/** A group that has members, if there is one. */
export function groupInUse(dice: Dice, world: World): GroupRule[] {
  const rules = world.entities.flatMap(
    (entity) => (entity.type === 'workload' && entity.definition.groups) || [],
  );
  return dice
    .shuffle(rules)
    .slice(0, 1)
    .map((rule) => ({ ...rule, partition: rule.partition && dice.pick(['x', 'y']) }));
}

export function proposalFor({ host, draws, allocations }: Way): Proposal {
  return { instance: 0, host: host.name, allocations, suppliers: draws.map(({ node }) => node.name) };
}

function addResident(dice: Dice, world: World): void {
  const definition = parsed(randomFlavor(dice), { groups: dice.times(0, 1, () => randomGroup(dice)) });
  const way: Way | undefined = dice.pick(waysNow(world.cell(), definition));
  if (way) world.run(definition, [proposalFor(way)], dice.pick(['starting', 'running']));
}

function deleteIfVacant(world: World, name: string): void {
  const cell = world.cell();
  const root = cell.node(name)?.root;
  if (root && !cell.residents.some(({ host, allocations }) => host === name || name in allocations))
    world.remove(root);
}
