import type { Definition } from '@berth/api';
import { runAtOnce } from '@berth/base';
import { Engine } from '@berth/engine';
import { capacityFor, fleetMapJson } from '@berth/gateway';
import { checkNewWorkload, Fleet, needsOf, TentativeChanges } from '@berth/state';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { feasibleOptions } from './oracle/brute-force.ts';
import { CaseCounter } from './random/case-counter.ts';
import { parseDefinition, randomFlavor, randomHostRules, randomParts } from './random/requests.ts';
import { groupInUse, hostNames, randomWorld, type World } from './random/world.ts';

const HOSTS = hostNames(4);
const MAX_BOOTS = 100;

function forRandomShapes(check: (world: World, definition: Definition, where: string) => void): void {
  for (let seed = 1; seed <= 120; seed++) {
    const random = new Rng(seed);
    const world = randomWorld(random, HOSTS);
    for (const shape of [randomFlavor(random), randomParts(random)]) {
      const groups = random.chance(0.3) ? groupInUse(random, world) : [];
      check(world, parseDefinition(shape, randomHostRules(random, HOSTS, 0.05), { groups }), `seed ${seed}`);
    }
  }
}

function bootOneByOne(definition: Definition, fleet: Fleet): string[] {
  const [engine, needs] = [new Engine(fleet), needsOf(definition)];
  return TentativeChanges.whatIf(fleet, (tentative) => {
    const hosts: string[] = [];
    while (hosts.length < MAX_BOOTS && !checkNewWorkload(needs, fleet)) {
      const [proposal] = engine.find(needs, 1) ?? [];
      if (!proposal) break;
      tentative.add({ ...proposal, state: 'running' }, needs.memberships);
      hosts.push(proposal.host);
    }
    return hosts;
  });
}

test('capacity equals the number of sequential boots that fit, and counting leaves the fleet unchanged', () => {
  const cases = new CaseCounter();
  forRandomShapes(({ fleet }, definition, where) => {
    const hosts = bootOneByOne(definition, fleet);
    if (hosts.length === MAX_BOOTS) return;
    const before = runAtOnce(fleetMapJson(fleet, 0)).join('');
    const capacity = countCapacity(definition, fleet, new Engine(fleet));
    expect([capacity.fits, capacity.hosts], where).toEqual([hosts.length, new Set(hosts).size]);
    expect(
      capacity.runsOutFirst.reduce((sum, each) => sum + each.hosts, 0),
      where,
    ).toBeGreaterThanOrEqual(capacity.hosts);
    expect(runAtOnce(fleetMapJson(fleet, 0)).join(''), where).toEqual(before);
    cases.add(hosts.length > capacity.hosts ? 'several on a host' : 'few');
  });
  expect(cases.rarerThan(30, ['several on a host', 'few'])).toEqual([]);
});

test('evaluateHost agrees with brute force on feasibility, and the engine chooses the cheapest host', () => {
  const cases = new CaseCounter();
  forRandomShapes((world, definition, where) => {
    const [engine, needs] = [new Engine(world.fleet), needsOf(definition)];
    const possible = new Set(feasibleOptions(world.cell(), definition).map(({ host }) => host.name));
    const evaluations = Array.from(world.fleet.hosts.values(), (host) => engine.evaluateHost(host, needs));
    for (const { host, fits, objections } of evaluations) {
      expect([fits, objections.length === 0], where).toEqual([possible.has(host), possible.has(host)]);
      cases.add(fits ? 'fits' : 'rejected');
    }
    const [chosen] = engine.find(needs, 1) ?? [];
    const cost = evaluations.find(({ host }) => host === chosen?.host)?.cost;
    if (chosen)
      expect(cost, where).toBeCloseTo(Math.min(...evaluations.flatMap((evaluation) => evaluation.cost ?? [])), 6);
  });
  expect(cases.rarerThan(100, ['fits', 'rejected'])).toEqual([]);
});

test('when capacity is not enforced, the count stops at its limit and reports that', () => {
  const fleet = new Fleet();
  fleet.apply({ type: 'provider', provider: 'h1', inventory: { VCPU: { total: 1 } } }, true);
  fleet.apply({ type: 'policy', policy: { limitCapacity: false } }, true);
  expect(countCapacity({ resources: { VCPU: 1 } }, fleet, new Engine(fleet))).toMatchObject({
    atLeast: true,
    reason: { code: 'search-limit' },
  });
});

test('a count ends when its time is up, also in the middle of one long search', () => {
  const fleet = new Fleet();
  const children = [363, 365, 367, 369, 371, 373, 375, 375].map((total, index) => ({
    provider: `gpu${index}`,
    inventory: { GPU: { total } },
  }));
  fleet.apply({ type: 'provider', provider: 'h', children }, true);
  const parts = Array.from({ length: 24 }, (_, index) => ({ resources: { GPU: 100 + 2 * index } }));
  let readings = 0;
  const steps = capacityFor({ parts }, fleet, new Engine(fleet), { now: () => ++readings });

  for (let step = 0; step < 3; step++) expect(steps.next(false).done).toBe(false);

  expect(steps.next(true).value).toMatchObject({ fits: 0, atLeast: true, reason: { code: 'search-limit' } });
});

function countCapacity(definition, fleet, engine) {
  const steps = capacityFor(definition, fleet, engine, { now: () => 0 });
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}
