import { Engine } from '@berth/engine';
import { needsOf } from '@berth/fleet';
import { expect, test } from 'vitest';
import { Dice } from '../peers/dice.ts';
import { cheapestHosts } from './oracle/plain-scan.ts';
import { POOLS } from './random/providers.ts';
import { parsed, randomFlavor, randomTerms } from './random/requests.ts';
import { changeAtRandom, groupInUse, hostNames, randomWorld } from './random/worlds.ts';
import { Tally } from './tally.ts';

const HISTORIES = 30;
const STEPS = 50;

test('through any changes, a long-lived engine chooses the host that a plain scan chooses', () => {
  const tally = new Tally();
  for (let seed = 1; seed <= HISTORIES; seed++) {
    const dice = new Dice(seed);
    const hosts = hostNames(dice.between(3, 12));
    const world = randomWorld(dice, hosts);
    const engine = new Engine(world.fleet);
    // Few flavors, so that rankings are used again, and by requests that differ in their other terms.
    const flavors = dice.times(2, 3, () => randomFlavor(dice));
    const terms = [{}, ...dice.times(4, 4, () => randomTerms(dice, [...hosts, ...POOLS], 0.25))];
    for (let step = 0; step < STEPS; step++) {
      dice.times(0, 2, () => changeAtRandom(dice, world, hosts));
      const groups = dice.chance(0.3) ? groupInUse(dice, world) : [];
      const definition = parsed(dice.pick(flavors), { groups }, dice.pick(terms));
      // What a gang holds while it is tried must leave no trace in the rankings.
      if (dice.chance(0.1)) engine.place(needsOf(definition), 3);

      const cheapest = cheapestHosts(world.cell(), definition);
      const decision = engine.place(needsOf(definition), 1);
      const placements = 'placements' in decision ? decision.placements : [];

      expect(placements[0]?.host, `seed ${seed}, step ${step}`).toBe(cheapest[0]);
      tally.add(['refused', 'one best'][cheapest.length] ?? 'tie');
      if (placements.some(({ allocations }) => POOLS.some((pool) => pool in allocations)))
        tally.add('pooled');
      if (placements.length > 0 && dice.chance(0.15)) world.run(definition, placements, 'starting');
    }
  }
  expect(tally.rarerThan(20, ['refused', 'one best', 'tie', 'pooled'])).toEqual([]);
});
