import type { Definition } from '@berth/contracts';
import { Engine } from '@berth/engine';
import { needsOf, verify } from '@berth/fleet';
import { expect, test } from 'vitest';
import { Dice } from '../peers/dice.ts';
import { mostThatFit, settle, wayOf, waysNow, waysWhenEmpty } from './oracle/brute-force.ts';
import type { Cell } from './oracle/cell.ts';
import { randomContest } from './random/contests.ts';
import { parsed, randomArrangement, randomFlavor, randomGroup, randomTerms } from './random/requests.ts';
import { groupInUse, hostNames, proposalFor, randomWorld } from './random/worlds.ts';
import { Tally } from './tally.ts';
import type { World } from './world.ts';

const REQUESTS_PER_WORLD = 5;
const OUTCOMES = ['placed', 'no-capacity', 'no-match'];

/** Checks the engine's answer against brute force, and gives its kind. */
function check(world: World, cell: Cell, definition: Definition, count: number, where: string): string {
  const needs = needsOf(definition);
  const refusal = waysWhenEmpty(cell, definition).length > 0 ? 'no-capacity' : 'no-match';
  const expected = mostThatFit(cell, definition, count) === count ? 'placed' : refusal;

  const decision = new Engine(world.fleet).place(needs, count);

  expect('reason' in decision ? decision.reason.code : 'placed', where).toBe(expected);
  if ('reason' in decision) return expected;
  expect(
    decision.placements.map(({ instance }) => instance),
    where,
  ).toEqual([...Array(count).keys()]);
  const releases = decision.placements.map((proposal) => {
    const way = wayOf(cell, proposal, definition);
    expect([way?.host.name, verify(proposal, needs, world.fleet)], where).toEqual([proposal.host, undefined]);
    if (way) settle(cell, way, definition);
    return world.fleet.hold(proposal, needs.memberships);
  });
  for (const release of releases) release();
  cell.residents.splice(-count);
  return expected;
}

function forRandomRequests(
  worlds: number,
  mostHosts: number,
  ask: (dice: Dice, world: World, where: string) => void,
) {
  for (let seed = 1; seed <= worlds; seed++) {
    const dice = new Dice(seed);
    const world = randomWorld(dice, hostNames(dice.between(1, mostHosts)));
    for (let request = 0; request < REQUESTS_PER_WORLD; request++)
      ask(dice, world, `seed ${seed}, request ${request}`);
  }
}

/** The largest gang that fits and the smallest that doesn't are where a search goes wrong. */
function checkAtTheEdge(world: World, definition: Definition, largest: number, where: string, tally: Tally) {
  const cell = world.cell();
  const most = mostThatFit(cell, definition, largest);
  for (const count of [most, most + 1].filter((count) => count > 1 && count <= largest))
    tally.add(check(world, cell, definition, count, `${where}, count ${count}`));
}

test('one instance is placed exactly when some assignment of its parts exists', () => {
  const tally = new Tally();
  forRandomRequests(160, 3, (dice, world, where) => {
    const definition = parsed(randomArrangement(dice), randomTerms(dice, hostNames(3), 0.08));
    const cell = world.cell();
    tally.add(check(world, cell, definition, 1, where));
    // The same again, on what the first has left.
    const way = waysNow(cell, definition).at(-1);
    if (!way) return;
    world.run(definition, [proposalFor(way)], 'starting');
    settle(cell, way, definition);
    tally.add(check(world, cell, definition, 1, `${where}, again`));
  });
  expect(tally.rarerThan(50, OUTCOMES)).toEqual([]);
});

test('instances with parts are placed exactly when they all fit together', () => {
  const tally = new Tally();
  forRandomRequests(120, 2, (dice, world, where) => {
    const definition = parsed(randomArrangement(dice), randomTerms(dice, hostNames(2), 0.08));
    checkAtTheEdge(world, definition, 4, where, tally);
  });
  expect(tally.rarerThan(50, ['placed', 'no-capacity'])).toEqual([]);
});

test('instances under group rules, drawing on pools, are placed exactly when they all fit together', () => {
  const tally = new Tally();
  forRandomRequests(100, 6, (dice, world, where) => {
    const rules = [...groupInUse(dice, world), ...dice.times(0, 2, () => randomGroup(dice))];
    const groups = new Map(rules.map((group) => [group.name, group]));
    checkAtTheEdge(world, parsed(randomFlavor(dice), { groups: [...groups.values()] }), 5, where, tally);
  });
  expect(tally.rarerThan(100, ['placed', 'no-capacity'])).toEqual([]);
});

test('instances that compete for pools, racks and power feeds are placed exactly when they all fit together', () => {
  const tally = new Tally();
  for (let seed = 1; seed <= 400; seed++) {
    const { world, definition } = randomContest(new Dice(seed));
    checkAtTheEdge(world, definition, 6, `seed ${seed}`, tally);
  }
  expect(tally.rarerThan(100, ['placed', 'no-capacity'])).toEqual([]);
});
