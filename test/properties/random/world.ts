import { type Definition, flattenTree, type GroupRule } from '@berth/api';
import { entityKey, Fleet, type FleetEntity, type Proposal } from '@berth/state';
import type { Rng } from '../../harness/rng.ts';
import { feasibleOptions, type PlacementOption } from '../oracle/brute-force.ts';
import { CellModel } from '../oracle/cell-model.ts';
import { POOLS, randomCapabilities, randomCondition, randomHost, randomPool } from './providers.ts';
import { parseDefinition, randomFlavor, randomGroup } from './requests.ts';
import { AGGREGATES, randomAggregate, randomPolicy } from './settings.ts';

/** A set of ledger entities, and a fleet to which every change to them has been applied. */
export class World {
  readonly fleet = new Fleet();
  readonly #entities = new Map<string, FleetEntity>();
  #workloads = 0;

  get entities(): FleetEntity[] {
    return [...this.#entities.values()];
  }

  /** The oracle's model of the current state. */
  cell(): CellModel {
    return new CellModel(this.entities);
  }

  put(...entities: FleetEntity[]): void {
    for (const entity of entities) {
      this.#entities.set(entityKey(entity), entity);
      this.fleet.apply(entity, true);
    }
  }

  remove(...entities: FleetEntity[]): void {
    for (const entity of entities) if (this.#entities.delete(entityKey(entity))) this.fleet.apply(entity, false);
  }

  /** Adds a workload without checking that it fits. */
  addWorkload(definition: Definition, placements: readonly Proposal[], state: 'starting' | 'running'): void {
    const workload = `w${++this.#workloads}`;
    this.put({ type: 'workload', workload, id: workload, arrival: this.#workloads, definition });
    for (const { instance, host, allocations } of placements) {
      const exclusive = this.fleet.provider(host)?.report?.baremetal ? true : undefined;
      const claim = `${workload}.${instance}`;
      this.put({
        type: 'instance',
        workload,
        instance,
        claim,
        host,
        allocations,
        state,
        claimedAt: 0,
        exclusive,
      });
    }
  }

  release(workload: string): void {
    this.remove(...this.entities.filter((entity) => 'workload' in entity && entity.workload === workload));
  }
}

export function hostNames(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `h${index + 1}`);
}

export function randomWorld(random: Rng, hosts: readonly string[]): World {
  const world = new World();
  world.put(
    randomPolicy(random),
    ...AGGREGATES.map((name) => randomAggregate(random, name)),
    ...random.shuffle(hosts).map((name) => randomHost(random, name)),
    ...random.subset(POOLS, 0.7).map((name) => randomPool(random, name)),
  );
  for (const { name: provider, root } of world.cell().nodes) {
    if (/numa\d$/.test(provider) && random.chance(0.85))
      world.put({ type: 'capabilities', provider, source: 'firmware', capabilities: ['hw:numa:node'] });
    if (random.chance(0.8)) world.put(randomCapabilities(random, provider));
    if (random.chance(0.1)) world.put(randomCondition(random, provider));
    for (const aggregate of random.subset(AGGREGATES, provider === root.provider ? 0.4 : 0.03))
      world.put({ type: 'membership', aggregate, provider });
  }
  random.times(0, hosts.length, () => addRandomInstance(random, world));
  return world;
}

/** Applies one random change, of any kind that the ledger can hold. */
export function changeAtRandom(random: Rng, world: World, hosts: readonly string[]): void {
  const { entities } = world;
  const reported = entities.flatMap((entity) => (entity.type === 'provider' ? flattenTree(entity) : []));
  const provider = random.pick([...hosts, ...POOLS, ...reported.map((node) => node.provider)]);
  const aggregate = random.pick(AGGREGATES);
  const workloads = entities.flatMap((entity) => (entity.type === 'workload' ? entity.workload : []));
  const removeOne = (...types: string[]) =>
    world.remove(...random.shuffle(entities.filter(({ type }) => types.includes(type))).slice(0, 1));
  random.pick([
    () => world.put(randomHost(random, random.pick(hosts))),
    () => world.put(randomPool(random, random.pick(POOLS))),
    () => world.put(randomCapabilities(random, provider)),
    () => world.put(randomCondition(random, provider)),
    () => world.put(randomAggregate(random, aggregate)),
    () => world.put({ type: 'membership', aggregate, provider: random.pick([provider, random.pick(POOLS)]) }),
    () => world.put(randomPolicy(random)),
    () => addRandomInstance(random, world),
    () => world.release(random.pick(workloads)),
    () => world.release(random.pick(workloads)),
    () => removeOne('condition', 'load'),
    () => removeOne('membership', 'capabilities', 'aggregate', 'policy'),
    () => deleteIfVacant(world, random.pick([...hosts, ...POOLS])),
  ])();
}

/** Returns the rule of one group that has members, if there is such a group. */
export function groupInUse(random: Rng, world: World): GroupRule[] {
  const rules = world.entities.flatMap((entity) => (entity.type === 'workload' && entity.definition.groups) || []);
  return random
    .shuffle(rules)
    .slice(0, 1)
    .map((rule) => ({ ...rule, partition: rule.partition && random.pick(['x', 'y']) }));
}

export function proposalFor({ host, units, allocations }: PlacementOption): Proposal {
  return { instance: 0, host: host.name, allocations, suppliers: units.map(({ node }) => node.name) };
}

function addRandomInstance(random: Rng, world: World): void {
  const definition = parseDefinition(randomFlavor(random), {
    groups: random.times(0, 1, () => randomGroup(random)),
  });
  const option: PlacementOption | undefined = random.pick(feasibleOptions(world.cell(), definition));
  if (option) world.addWorkload(definition, [proposalFor(option)], random.pick(['starting', 'running']));
}

function deleteIfVacant(world: World, name: string): void {
  const cell = world.cell();
  const root = cell.node(name)?.root;
  if (root && !cell.occupants.some(({ host, allocations }) => host === name || name in allocations)) world.remove(root);
}
