import { Engine } from '@berth/engine';
import { needsOf } from '@berth/fleet';
import { expect, test } from 'vitest';
import { Dice } from '../peers/dice.ts';
import { POOLS } from './random/providers.ts';
import { parsed, randomFlavor, randomTerms } from './random/requests.ts';
import { changeAtRandom, groupInUse, hostNames, randomWorld } from './random/worlds.ts';
import { Tally } from './tally.ts';
import type { World } from './world.ts';

const HISTORIES = 8;
const STEPS = 80;

function changePriority(dice: Dice, world: World): void {
  const entity = dice.pick(world.entities.filter((entity) => entity.type === 'workload'));
  const terms = { priority: dice.between(-2, 2), preemptible: dice.chance(0.8) };
  if (entity) world.put({ ...entity, definition: { ...entity.definition, ...terms } });
}

test('through any changes, a long-lived engine evicts and explains as a new one does', () => {
  const tally = new Tally();
  for (let seed = 1; seed <= HISTORIES; seed++) {
    const dice = new Dice(seed);
    const hosts = hostNames(dice.between(3, 12));
    const world = randomWorld(dice, hosts);
    const engine = new Engine(world.fleet);
    const flavors = dice.times(2, 3, () => randomFlavor(dice));
    const terms = [{}, {}, ...dice.times(2, 2, () => randomTerms(dice, [...hosts, ...POOLS], 0.2))];
    for (let step = 0; step < STEPS; step++) {
      if (dice.chance(0.4)) changeAtRandom(dice, world, hosts);
      if (dice.chance(0.2)) changePriority(dice, world);
      const groups = dice.chance(0.15) ? groupInUse(dice, world) : [];
      const definition = parsed(
        dice.pick(flavors),
        { groups, priority: dice.between(-2, 2) },
        dice.pick(terms),
      );
      const needs = needsOf(definition, { turf: dice.pick([undefined, { own: [0], among: 2 }]) });
      const count = dice.pick([1, 1, 1, 2, 3]);
      const means = dice.pick(['eviction', 'eviction', 'patience'] as const);
      const about = `seed ${seed}, step ${step}`;

      const admission = engine.admit(needs, count, means);
      expect(admission, about).toEqual(new Engine(world.fleet).admit(needs, count, means));
      if (admission?.victims.length !== 0) {
        // A message takes its examples from the hosts in the order in which the engine met them.
        const { message: _, ...facts } = new Engine(world.fleet).explain(needs, count);
        expect(engine.explain(needs, count), about).toMatchObject(facts);
      }
      tally.add(admission ? (admission.victims.length > 0 ? 'evicted' : 'placed') : 'refused');
      if (!admission) continue;
      for (const { workload } of admission.victims) world.release(workload);
      world.run(definition, admission.placements, 'running');
    }
  }
  expect(tally.rarerThan(30, ['placed', 'evicted', 'refused'])).toEqual([]);
});
