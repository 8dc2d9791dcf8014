import { Engine } from '@berth/engine';
import { needsOf, type Proposal } from '@berth/state';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { feasibleOptions } from './oracle/brute-force.ts';
import { CaseCounter } from './random/case-counter.ts';
import { POOLS } from './random/providers.ts';
import { parseDefinition, randomFlavor, randomHostRules } from './random/requests.ts';
import { changeAtRandom, hostNames, randomWorld, type World } from './random/world.ts';

const HISTORIES = 12;
const STEPS = 40;

interface Step {
  readonly placement: Proposal | undefined;
  /** The feasible hosts, found by brute force. */
  readonly possible: readonly string[];
  /** The choice of a new engine, whose mix has only the workloads in the ledger. */
  readonly freshEngineHost: string | undefined;
}

test('under dense, a long-lived engine chooses the same host as a full scan, and refuses only what cannot fit', () => {
  const cases = new CaseCounter();
  for (let seed = 1; seed <= HISTORIES; seed++) {
    const steps = historyOf(seed, () => {});
    expect(steps, `seed ${seed}`).toEqual(historyOf(seed, changeEveryRoot));
    for (const { placement, possible, freshEngineHost } of steps) {
      if (placement) expect(possible, `seed ${seed}`).toContain(placement.host);
      else expect(possible, `seed ${seed}`).toEqual([]);
      cases.add(placement ? 'placed' : 'refused');
      if (placement?.host !== freshEngineHost) cases.add('changed by the mix');
    }
  }
  expect(cases.rarerThan(10, ['placed', 'refused', 'changed by the mix'])).toEqual([]);
});

function historyOf(seed: number, beforeDeciding: (world: World) => void): Step[] {
  const random = new Rng(seed);
  const hosts = hostNames(random.between(3, 10));
  const world = randomWorld(random, hosts);
  const engine = new Engine(world.fleet);
  const flavors = random.times(3, 4, () => randomFlavor(random));
  const terms = [{}, ...random.times(2, 2, () => randomHostRules(random, [...hosts, ...POOLS], 0.25))];
  return Array.from({ length: STEPS }, () => {
    random.times(0, 2, () => changeAtRandom(random, world, hosts));
    keepDense(world);
    const definition = parseDefinition(random.pick(flavors), random.pick(terms));
    const needs = needsOf(definition);
    // The tentative changes of multi-instance placement and victim selection must not affect the caches.
    if (random.chance(0.3))
      engine.findWithPreemption(needsOf(parseDefinition(random.pick(flavors))), random.pick([1, 3]), 'reservation');

    beforeDeciding(world);
    const [placement] = engine.find(needs, 1) ?? [];
    engine.observe(needs, 1);
    const possible = [...new Set(feasibleOptions(world.cell(), definition).map(({ host }) => host.name))];
    const freshEngineHost = new Engine(world.fleet).find(needs, 1)?.[0]?.host;
    if (placement && random.chance(0.3)) world.addWorkload(definition, [placement], 'starting');
    return { placement, possible, freshEngineHost };
  });
}

function keepDense(world: World): void {
  if (world.fleet.policy.strategy === 'dense') return;
  const { policy } = world.entities.find((entity) => entity.type === 'policy') ?? {};
  world.put({ type: 'policy', policy: { ...policy, strategy: 'dense' } });
}

/** Invalidates every cached host in the engine without renewing its snapshot. */
function changeEveryRoot({ fleet }: World): void {
  for (const host of [...fleet.hosts.keys(), ...fleet.pools.keys()])
    fleet.addTentatively({ host, allocations: {} }, [])();
}
