import type { Definition, Proposal } from '@berth/contracts';
import { needsOf, verify } from '@berth/fleet';
import { expect, test } from 'vitest';
import { Dice } from '../peers/dice.ts';
import { type Way, wayOf, waysWhenEmpty } from './oracle/brute-force.ts';
import type { Cell } from './oracle/cell.ts';
import { allocationsFor, unitsOf } from './oracle/supply-rules.ts';
import { parsed, randomArrangement, randomFlavor, randomTerms } from './random/requests.ts';
import { groupInUse, hostNames, proposalFor, randomWorld } from './random/worlds.ts';
import { Tally } from './tally.ts';

const WORLDS = 200;
const PROPOSALS_PER_WORLD = 10;

/** Starts from what would fit but for some of the terms, so that most proposals are wrong in one way at most. */
function randomProposal(dice: Dice, cell: Cell, shape: Definition): Proposal {
  const host = dice.pick(cell.hosts);
  const blind = unitsOf(shape).map((unit) => ({ ...unit, node: dice.pick(cell.reachOf(host)) }));
  const loose = { ...shape, isolate: false, sameSubtree: [] };
  const way: Way = dice.pick(waysWhenEmpty(cell, loose)) ?? {
    host,
    draws: blind,
    allocations: allocationsFor(blind),
  };
  const proposal = proposalFor(way);
  if (dice.chance(0.6)) return proposal;
  const swapped = dice.pick(way.draws);
  const draws = way.draws.map((draw) => (draw === swapped ? { ...draw, node: dice.pick(cell.nodes) } : draw));
  return dice.pick([
    proposalFor({ ...way, draws, allocations: allocationsFor(draws) }),
    proposalFor({ ...way, draws }),
    { ...proposal, host: dice.pick(cell.nodes).name },
    { ...proposal, host: 'nowhere' },
    { ...proposal, suppliers: undefined },
    { ...proposal, suppliers: proposal.suppliers?.slice(1) },
    { ...proposal, allocations: allocationsFor(way.draws.slice(1)) },
    { ...proposal, allocations: allocationsFor([...way.draws, swapped]) },
  ]);
}

test('verify accepts exactly the proposals that the oracle accepts', () => {
  const tally = new Tally();
  for (let seed = 1; seed <= WORLDS; seed++) {
    const dice = new Dice(seed);
    const hosts = hostNames(dice.between(1, 3));
    const world = randomWorld(dice, hosts);
    if (dice.chance(0.4)) world.put({ type: 'condition', provider: 'h1', ioOps: dice.between(1, 4) });
    const cell = world.cell();
    for (let index = 0; index < PROPOSALS_PER_WORLD; index++) {
      const shape = parsed(dice.chance(0.5) ? randomArrangement(dice) : randomFlavor(dice));
      const definition = parsed(shape, { groups: groupInUse(dice, world) }, randomTerms(dice, hosts, 0.1));
      const proposal = randomProposal(dice, cell, shape);

      const broken = verify(proposal, needsOf(definition), world.fleet);

      const where = `seed ${seed}, proposal ${index}: ${broken}`;
      expect(broken === undefined, where).toBe(wayOf(cell, proposal, definition) !== undefined);
      tally.add(broken ?? 'accepted');
    }
  }
  const rules = ['host', 'hosts', 'status', 'topology', 'aggregates', 'isolated', 'tenant', 'capabilities'];
  const limits = ['groups', 'cleaning', 'instance-limit', 'io-limit', 'parts', 'allocations', 'capacity'];
  expect(tally.rarerThan(1, [...rules, ...limits])).toEqual([]);
  expect(tally.rarerThan(300, ['accepted'])).toEqual([]);
});
