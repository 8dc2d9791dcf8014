import { Engine } from '@berth/engine';
import { needsOf } from '@berth/state';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { CaseCounter } from './random/case-counter.ts';
import { POOLS } from './random/providers.ts';
import { parseDefinition, randomFlavor, randomHostRules } from './random/requests.ts';
import { changeAtRandom, groupInUse, hostNames, randomWorld, type World } from './random/world.ts';

const HISTORIES = 8;
const STEPS = 80;

function changePriority(random: Rng, world: World): void {
  const entity = random.pick(world.entities.filter((entity) => entity.type === 'workload'));
  const terms = { priority: random.between(-2, 2), preemptible: random.chance(0.8) };
  if (entity) world.put({ ...entity, definition: { ...entity.definition, ...terms } });
}

test('after any changes, a long-lived engine evicts and explains like a new engine', () => {
  const cases = new CaseCounter();
  for (let seed = 1; seed <= HISTORIES; seed++) {
    const random = new Rng(seed);
    const hosts = hostNames(random.between(3, 12));
    const world = randomWorld(random, hosts);
    const engine = new Engine(world.fleet);
    const flavors = random.times(2, 3, () => randomFlavor(random));
    const terms = [{}, {}, ...random.times(2, 2, () => randomHostRules(random, [...hosts, ...POOLS], 0.2))];
    for (let step = 0; step < STEPS; step++) {
      if (random.chance(0.4)) changeAtRandom(random, world, hosts);
      if (random.chance(0.2)) changePriority(random, world);
      const groups = random.chance(0.15) ? groupInUse(random, world) : [];
      const definition = parseDefinition(
        random.pick(flavors),
        { groups, priority: random.between(-2, 2) },
        random.pick(terms),
      );
      const needs = needsOf(definition, {
        shard: random.pick([undefined, { partitions: [0], partitionCount: 2 }]),
      });
      const count = random.pick([1, 1, 1, 2, 3]);
      const means = random.pick(['eviction', 'eviction', 'reservation'] as const);
      const about = `seed ${seed}, step ${step}`;

      const admission = engine.findWithPreemption(needs, count, means);
      expect(admission, about).toEqual(new Engine(world.fleet).findWithPreemption(needs, count, means));
      if (admission?.victims.length !== 0) {
        // The example hosts in a message depend on the order in which the engine first saw the hosts.
        const { message: _, ...facts } = new Engine(world.fleet).explain(needs, count);
        expect(engine.explain(needs, count), about).toMatchObject(facts);
      }
      cases.add(admission ? (admission.victims.length > 0 ? 'evicted' : 'placed') : 'refused');
      if (!admission) continue;
      for (const { workload } of admission.victims) world.release(workload);
      world.addWorkload(definition, admission.placements, 'running');
    }
  }
  expect(cases.rarerThan(30, ['placed', 'evicted', 'refused'])).toEqual([]);
});
