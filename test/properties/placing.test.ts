import type { Definition } from '@berth/api';
import { Engine } from '@berth/engine';
import { firstViolation, needsOf } from '@berth/state';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { addInstance, feasibleOptions, maxThatFit, optionOf, optionsWhenEmpty } from './oracle/brute-force.ts';
import type { CellModel } from './oracle/cell-model.ts';
import { CaseCounter } from './random/case-counter.ts';
import { parseDefinition, randomFlavor, randomGroup, randomHostRules, randomParts } from './random/requests.ts';
import { randomScarceWorld } from './random/scarce-world.ts';
import { groupInUse, hostNames, proposalFor, randomWorld, type World } from './random/world.ts';

const REQUESTS_PER_WORLD = 5;
const OUTCOMES = ['placed', 'no-capacity', 'no-match'];

/** Checks the engine's result against brute force, and returns the outcome. */
function check(world: World, cell: CellModel, definition: Definition, count: number, where: string): string {
  const needs = needsOf(definition);
  const refusal = optionsWhenEmpty(cell, definition).length > 0 ? 'no-capacity' : 'no-match';
  const expected = maxThatFit(cell, definition, count) === count ? 'placed' : refusal;

  const result = new Engine(world.fleet).findOrExplain(needs, count);

  expect('reason' in result ? result.reason.code : 'placed', where).toBe(expected);
  if ('reason' in result) return expected;
  expect(
    result.placements.map(({ instance }) => instance),
    where,
  ).toEqual([...Array(count).keys()]);
  const releases = result.placements.map((proposal) => {
    const option = optionOf(cell, proposal, definition);
    expect([option?.host.name, firstViolation(proposal, needs, world.fleet)], where).toEqual([
      proposal.host,
      undefined,
    ]);
    if (option) addInstance(cell, option, definition);
    return world.fleet.addTentatively(proposal, needs.memberships);
  });
  for (const release of releases) release();
  cell.occupants.splice(-count);
  return expected;
}

function forRandomRequests(worlds: number, maxHosts: number, run: (random: Rng, world: World, where: string) => void) {
  for (let seed = 1; seed <= worlds; seed++) {
    const random = new Rng(seed);
    const world = randomWorld(random, hostNames(random.between(1, maxHosts)));
    for (let request = 0; request < REQUESTS_PER_WORLD; request++)
      run(random, world, `seed ${seed}, request ${request}`);
  }
}

/** Checks the largest count that fits and the smallest that doesn't, where a search is most likely to be wrong. */
function checkAtBoundary(world: World, definition: Definition, largest: number, where: string, cases: CaseCounter) {
  const cell = world.cell();
  const max = maxThatFit(cell, definition, largest);
  for (const count of [max, max + 1].filter((count) => count > 1 && count <= largest))
    cases.add(check(world, cell, definition, count, `${where}, count ${count}`));
}

test('one instance is placed exactly when some assignment of its parts exists', () => {
  const cases = new CaseCounter();
  forRandomRequests(160, 3, (random, world, where) => {
    const definition = parseDefinition(randomParts(random), randomHostRules(random, hostNames(3), 0.08));
    const cell = world.cell();
    cases.add(check(world, cell, definition, 1, where));
    // Check again with the capacity that the first instance leaves.
    const option = feasibleOptions(cell, definition).at(-1);
    if (!option) return;
    world.addWorkload(definition, [proposalFor(option)], 'starting');
    addInstance(cell, option, definition);
    cases.add(check(world, cell, definition, 1, `${where}, again`));
  });
  expect(cases.rarerThan(50, OUTCOMES)).toEqual([]);
});

test('instances with parts are placed exactly when they all fit together', () => {
  const cases = new CaseCounter();
  forRandomRequests(120, 2, (random, world, where) => {
    const definition = parseDefinition(randomParts(random), randomHostRules(random, hostNames(2), 0.08));
    checkAtBoundary(world, definition, 4, where, cases);
  });
  expect(cases.rarerThan(50, ['placed', 'no-capacity'])).toEqual([]);
});

test('instances with group rules and pools are placed exactly when they all fit together', () => {
  const cases = new CaseCounter();
  forRandomRequests(100, 6, (random, world, where) => {
    const rules = [...groupInUse(random, world), ...random.times(0, 2, () => randomGroup(random))];
    const groups = new Map(rules.map((group) => [group.name, group]));
    checkAtBoundary(world, parseDefinition(randomFlavor(random), { groups: [...groups.values()] }), 5, where, cases);
  });
  expect(cases.rarerThan(100, ['placed', 'no-capacity'])).toEqual([]);
});

test('instances that compete for pools, racks and power feeds are placed exactly when they all fit together', () => {
  const cases = new CaseCounter();
  for (let seed = 1; seed <= 400; seed++) {
    const { world, definition } = randomScarceWorld(new Rng(seed));
    checkAtBoundary(world, definition, 6, `seed ${seed}`, cases);
  }
  expect(cases.rarerThan(100, ['placed', 'no-capacity'])).toEqual([]);
});
