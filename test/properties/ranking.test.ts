import { Engine } from '@berth/engine';
import { needsOf } from '@berth/state';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { addsDomain, cheapestHosts } from './oracle/full-scan.ts';
import { CaseCounter } from './random/case-counter.ts';
import { POOLS } from './random/providers.ts';
import { parseDefinition, randomFlavor, randomHostRules } from './random/requests.ts';
import { changeAtRandom, groupInUse, hostNames, randomWorld } from './random/world.ts';

const HISTORIES = 30;
const STEPS = 50;
/** The default weights of `strategy`, of the shard and of `scarce`, which yield to the room in a new domain. */
const YIELDING_COST = 12;

test('after any changes, a long-lived engine chooses the same host as a full scan', () => {
  const cases = new CaseCounter();
  for (let seed = 1; seed <= HISTORIES; seed++) {
    const random = new Rng(seed);
    const hosts = hostNames(random.between(3, 12));
    const world = randomWorld(random, hosts);
    if (seed % 3 === 0) world.put({ type: 'condition', provider: random.pick(hosts), flappingUntil: 1 });
    const engine = new Engine(world.fleet);
    // Use few flavors, so that rankings are reused by requests that differ in their other fields.
    const flavors = random.times(2, 3, () => randomFlavor(random));
    const terms = [{}, ...random.times(4, 4, () => randomHostRules(random, [...hosts, ...POOLS], 0.25))];
    for (let step = 0; step < STEPS; step++) {
      random.times(0, 2, () => changeAtRandom(random, world, hosts));
      const groups = random.chance(0.3) ? groupInUse(random, world) : [];
      const definition = parseDefinition(random.pick(flavors), { groups }, random.pick(terms));
      // The tentative changes of a multi-instance placement must not affect the rankings.
      if (random.chance(0.1)) engine.findOrExplain(needsOf(definition), 3);

      const cell = world.cell();
      const cheapest = cheapestHosts(cell, definition);
      const result = engine.findOrExplain(needsOf(definition), 1);
      const placements = 'placements' in result ? result.placements : [];

      const choosesByRoom = cheapest[0] !== undefined && addsDomain(cell, cheapest[0], definition);
      const allowed = choosesByRoom ? cheapestHosts(cell, definition, YIELDING_COST) : [cheapest[0]];
      expect(allowed, `seed ${seed}, step ${step}`).toContain(placements[0]?.host);
      cases.add(['refused', 'one best'][cheapest.length] ?? 'tie');
      if (placements.some(({ allocations }) => POOLS.some((pool) => pool in allocations))) cases.add('pooled');
      if (placements.length > 0 && random.chance(0.15)) world.addWorkload(definition, placements, 'starting');
    }
  }
  expect(cases.rarerThan(10, ['refused', 'one best', 'tie', 'pooled'])).toEqual([]);
});
