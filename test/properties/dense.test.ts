import type { Proposal } from '@berth/contracts';
import { Engine } from '@berth/engine';
import { needsOf } from '@berth/fleet';
import { expect, test } from 'vitest';
import { Dice } from '../peers/dice.ts';
import { waysNow } from './oracle/brute-force.ts';
import { POOLS } from './random/providers.ts';
import { parsed, randomFlavor, randomTerms } from './random/requests.ts';
import { changeAtRandom, hostNames, randomWorld } from './random/worlds.ts';
import { Tally } from './tally.ts';
import type { World } from './world.ts';

const HISTORIES = 12;
const STEPS = 40;

interface Step {
  readonly placement: Proposal | undefined;
  /** By brute force. */
  readonly possible: readonly string[];
  /** By an engine that knows only the workloads in the ledger. */
  readonly unschooled: string | undefined;
}

test('under dense, a long-lived engine chooses what a scan of every host chooses, and refuses only what cannot fit', () => {
  const tally = new Tally();
  for (let seed = 1; seed <= HISTORIES; seed++) {
    const steps = historyOf(seed, () => {});
    expect(steps, `seed ${seed}`).toEqual(historyOf(seed, changeEveryRoot));
    for (const { placement, possible, unschooled } of steps) {
      if (placement) expect(possible, `seed ${seed}`).toContain(placement.host);
      else expect(possible, `seed ${seed}`).toEqual([]);
      tally.add(placement ? 'placed' : 'refused');
      if (placement?.host !== unschooled) tally.add('swayed by the mix');
    }
  }
  expect(tally.rarerThan(10, ['placed', 'refused', 'swayed by the mix'])).toEqual([]);
});

function historyOf(seed: number, beforeDeciding: (world: World) => void): Step[] {
  const dice = new Dice(seed);
  const hosts = hostNames(dice.between(3, 10));
  const world = randomWorld(dice, hosts);
  const engine = new Engine(world.fleet);
  const flavors = dice.times(3, 4, () => randomFlavor(dice));
  const terms = [{}, ...dice.times(2, 2, () => randomTerms(dice, [...hosts, ...POOLS], 0.25))];
  return Array.from({ length: STEPS }, () => {
    dice.times(0, 2, () => changeAtRandom(dice, world, hosts));
    keepDense(world);
    const definition = parsed(dice.pick(flavors), dice.pick(terms));
    const needs = needsOf(definition);
    // What a gang holds, and whom a search for room lifts, must leave no trace.
    if (dice.chance(0.3)) engine.admit(needsOf(parsed(dice.pick(flavors))), dice.pick([1, 3]), 'patience');

    beforeDeciding(world);
    const [placement] = engine.find(needs, 1) ?? [];
    engine.observe(needs, 1);
    const possible = [...new Set(waysNow(world.cell(), definition).map(({ host }) => host.name))];
    const unschooled = new Engine(world.fleet).find(needs, 1)?.[0]?.host;
    if (placement && dice.chance(0.3)) world.run(definition, [placement], 'starting');
    return { placement, possible, unschooled };
  });
}

function keepDense(world: World): void {
  if (world.fleet.policy.strategy === 'dense') return;
  const { policy } = world.entities.find((entity) => entity.type === 'policy') ?? {};
  world.put({ type: 'policy', policy: { ...policy, strategy: 'dense' } });
}

/** Leaves the engine nothing that it may reuse, without renewing its snapshot. */
function changeEveryRoot({ fleet }: World): void {
  for (const host of [...fleet.hosts.keys(), ...fleet.pools.keys()])
    fleet.hold({ host, allocations: {} }, [])();
}
