import type { Definition } from '@berth/contracts';
import { Engine } from '@berth/engine';
import { Fleet, needsOf, objectionTo, Trial } from '@berth/fleet';
import { capacityFor, mapOf } from '@berth/insight';
import { expect, test } from 'vitest';
import { Dice } from '../peers/dice.ts';
import { waysNow } from './oracle/brute-force.ts';
import { parsed, randomArrangement, randomFlavor, randomTerms } from './random/requests.ts';
import { groupInUse, hostNames, randomWorld } from './random/worlds.ts';
import { Tally } from './tally.ts';
import type { World } from './world.ts';

const HOSTS = hostNames(4);
const MOST_BOOTS = 100;

function forRandomShapes(ask: (world: World, definition: Definition, where: string) => void): void {
  for (let seed = 1; seed <= 120; seed++) {
    const dice = new Dice(seed);
    const world = randomWorld(dice, HOSTS);
    for (const shape of [randomFlavor(dice), randomArrangement(dice)]) {
      const groups = dice.chance(0.3) ? groupInUse(dice, world) : [];
      ask(world, parsed(shape, randomTerms(dice, HOSTS, 0.05), { groups }), `seed ${seed}`);
    }
  }
}

function bootOneByOne(definition: Definition, fleet: Fleet): string[] {
  const [engine, needs] = [new Engine(fleet), needsOf(definition)];
  return Trial.run(fleet, (trial) => {
    const hosts: string[] = [];
    while (hosts.length < MOST_BOOTS && !objectionTo(needs, fleet)) {
      const [proposal] = engine.find(needs, 1) ?? [];
      if (!proposal) break;
      trial.hold({ ...proposal, state: 'running' }, needs.memberships);
      hosts.push(proposal.host);
    }
    return hosts;
  });
}

test('capacity is as many as booting one after another places, and leaves the fleet as it was', () => {
  const tally = new Tally();
  forRandomShapes(({ fleet }, definition, where) => {
    const hosts = bootOneByOne(definition, fleet);
    if (hosts.length === MOST_BOOTS) return;
    const before = mapOf(fleet);
    const capacity = capacityFor(definition, fleet, new Engine(fleet));
    expect([capacity.fits, capacity.hosts], where).toEqual([hosts.length, new Set(hosts).size]);
    expect(
      capacity.runsOutFirst.reduce((sum, each) => sum + each.hosts, 0),
      where,
    ).toBeGreaterThanOrEqual(capacity.hosts);
    expect(mapOf(fleet), where).toEqual(before);
    tally.add(hosts.length > capacity.hosts ? 'several on a host' : 'few');
  });
  expect(tally.rarerThan(30, ['several on a host', 'few'])).toEqual([]);
});

test('a verdict fits exactly where brute force finds a way, and the cheapest is where the engine goes', () => {
  const tally = new Tally();
  forRandomShapes((world, definition, where) => {
    const [engine, needs] = [new Engine(world.fleet), needsOf(definition)];
    const possible = new Set(waysNow(world.cell(), definition).map(({ host }) => host.name));
    const verdicts = Array.from(world.fleet.hosts.values(), (host) => engine.verdictOn(host, needs));
    for (const { host, fits, objections } of verdicts) {
      expect([fits, objections.length === 0], where).toEqual([possible.has(host), possible.has(host)]);
      tally.add(fits ? 'fits' : 'barred');
    }
    const [chosen] = engine.find(needs, 1) ?? [];
    const cost = verdicts.find(({ host }) => host === chosen?.host)?.cost;
    if (chosen)
      expect(cost, where).toBeCloseTo(Math.min(...verdicts.flatMap((verdict) => verdict.cost ?? [])), 6);
  });
  expect(tally.rarerThan(100, ['fits', 'barred'])).toEqual([]);
});

test('where capacity is not enforced, the count stops at its bound and says so', () => {
  const fleet = new Fleet();
  fleet.apply({ type: 'provider', provider: 'h1', inventory: { VCPU: { total: 1 } } }, true);
  fleet.apply({ type: 'policy', policy: { limitCapacity: false } }, true);
  expect(capacityFor({ resources: { VCPU: 1 } }, fleet, new Engine(fleet))).toMatchObject({
    atLeast: true,
    reason: { code: 'search-limit' },
  });
});
