import type { Definition } from '@berth/api';
import { firstViolation, needsOf, type Proposal } from '@berth/state';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { optionOf, optionsWhenEmpty, type PlacementOption } from './oracle/brute-force.ts';
import type { CellModel } from './oracle/cell-model.ts';
import { allocationsFor, unitsOf } from './oracle/provider-rules.ts';
import { CaseCounter } from './random/case-counter.ts';
import { parseDefinition, randomFlavor, randomHostRules, randomParts } from './random/requests.ts';
import { groupInUse, hostNames, proposalFor, randomWorld } from './random/world.ts';

const WORLDS = 200;
const PROPOSALS_PER_WORLD = 10;

/** Starts from an option that ignores some of the rules, so that most proposals violate at most one rule. */
function randomProposal(random: Rng, cell: CellModel, shape: Definition): Proposal {
  const host = random.pick(cell.hosts);
  const unchecked = unitsOf(shape).map((unit) => ({
    ...unit,
    node: random.pick(cell.reachableProviders(host)),
  }));
  const loose = { ...shape, isolate: false, sameSubtree: [] };
  const option: PlacementOption = random.pick(optionsWhenEmpty(cell, loose)) ?? {
    host,
    units: unchecked,
    allocations: allocationsFor(unchecked),
  };
  const proposal = proposalFor(option);
  if (random.chance(0.6)) return proposal;
  const swapped = random.pick(option.units);
  const units = option.units.map((unit) => (unit === swapped ? { ...unit, node: random.pick(cell.nodes) } : unit));
  return random.pick([
    proposalFor({ ...option, units, allocations: allocationsFor(units) }),
    proposalFor({ ...option, units }),
    { ...proposal, host: random.pick(cell.nodes).name },
    { ...proposal, host: 'nowhere' },
    { ...proposal, suppliers: undefined },
    { ...proposal, suppliers: proposal.suppliers?.slice(1) },
    { ...proposal, allocations: allocationsFor(option.units.slice(1)) },
    { ...proposal, allocations: allocationsFor([...option.units, swapped]) },
  ]);
}

test('firstViolation accepts exactly the proposals that the oracle accepts', () => {
  const cases = new CaseCounter();
  for (let seed = 1; seed <= WORLDS; seed++) {
    const random = new Rng(seed);
    const hosts = hostNames(random.between(1, 3));
    const world = randomWorld(random, hosts);
    if (random.chance(0.4)) world.put({ type: 'load', provider: 'h1', ioOps: random.between(1, 4) });
    const cell = world.cell();
    for (let index = 0; index < PROPOSALS_PER_WORLD; index++) {
      const shape = parseDefinition(random.chance(0.5) ? randomParts(random) : randomFlavor(random));
      const definition = parseDefinition(
        shape,
        { groups: groupInUse(random, world) },
        randomHostRules(random, hosts, 0.1),
      );
      const proposal = randomProposal(random, cell, shape);

      const violation = firstViolation(proposal, needsOf(definition), world.fleet);

      const where = `seed ${seed}, proposal ${index}: ${violation}`;
      expect(violation === undefined, where).toBe(optionOf(cell, proposal, definition) !== undefined);
      cases.add(violation ?? 'accepted');
    }
  }
  const rules = ['host', 'hosts', 'status', 'topology', 'aggregates', 'isolated', 'tenant', 'capabilities'];
  const limits = ['groups', 'cleaning', 'instance-limit', 'io-limit', 'parts', 'allocations', 'capacity'];
  expect(cases.rarerThan(1, [...rules, ...limits])).toEqual([]);
  expect(cases.rarerThan(300, ['accepted'])).toEqual([]);
});
