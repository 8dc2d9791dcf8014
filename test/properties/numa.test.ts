import type { Definition } from '@berth/api';
import { Engine } from '@berth/engine';
import { needsOf } from '@berth/state';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { feasibleOptions, optionOf } from './oracle/brute-force.ts';
import { furtherNodesUsed } from './oracle/numa-rules.ts';
import { CaseCounter } from './random/case-counter.ts';
import { randomInventory } from './random/providers.ts';
import { parseDefinition } from './random/requests.ts';
import { World } from './random/world.ts';

const WORLDS = 70;
const REQUESTS_PER_WORLD = 4;

function randomNumaWorld(random: Rng): World {
  const world = new World();
  for (const host of ['h1', 'h2']) {
    const [cpuUnits, memoryUnits] = [randomInventory(random, 2, 2), randomInventory(random, 2, 2)];
    const children = random.times(2, 3, (node) => ({
      provider: `${host}/numa${node}`,
      inventory: {
        VCPU: { ...cpuUnits, total: random.between(2, 4) },
        MEMORY_MB: { ...memoryUnits, total: random.between(2, 4) },
      },
      children: random.times(0, 1, () => ({ provider: `${host}/gpu${node}`, inventory: { GPU: { total: 1 } } })),
    }));
    world.put({ type: 'provider', provider: host, children });
    for (const { provider } of children)
      world.put({ type: 'capabilities', provider, source: 'agent', capabilities: ['hw:numa:node'] });
  }
  world.put({ type: 'policy', policy: { strategy: random.pick(['spread', 'pack', 'dense']), costs: { scarce: 0 } } });
  return world;
}

function randomInstance(random: Rng): Definition {
  const part = { resources: random.pick([{ GPU: 1 }, { GPU: 1 }, { VCPU: 1 }]), count: random.between(1, 2) };
  const resources = { VCPU: random.between(1, 6), MEMORY_MB: random.between(1, 3) };
  return parseDefinition({ resources, parts: random.chance(0.4) ? [part] : [] } as Definition);
}

test('an instance is placed exactly when the NUMA nodes can share it, and then on the fewest', () => {
  const cases = new CaseCounter();
  for (let seed = 1; seed <= WORLDS; seed++) {
    const random = new Rng(seed);
    const world = randomNumaWorld(random);
    const engine = new Engine(world.fleet);
    for (let request = 0; request < REQUESTS_PER_WORLD; request++) {
      const [cell, definition] = [world.cell(), randomInstance(random)];
      const options = feasibleOptions(cell, definition);
      const nodesOf = ({ host, allocations }: (typeof options)[number]) =>
        1 + furtherNodesUsed(cell, host, Object.keys(allocations));
      const fewest = options.length > 0 ? Math.min(...options.map(nodesOf)) : 'refused';

      const placements = engine.find(needsOf(definition), 1) ?? [];

      const option = placements[0] && optionOf(cell, placements[0], definition);
      expect(option ? nodesOf(option) : 'refused', `seed ${seed}, request ${request}`).toBe(fewest);
      expect(placements.length).toBe(option ? 1 : 0);
      cases.add(String(fewest));
      engine.observe(needsOf(definition), 1);
      if (option) world.addWorkload(definition, placements, 'running');
    }
  }
  expect(cases.rarerThan(10, ['1', '2', '3', 'refused'])).toEqual([]);
});
