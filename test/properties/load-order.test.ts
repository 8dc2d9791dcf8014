import { canonicalJson, type Definition } from '@berth/contracts';
import { Engine } from '@berth/engine';
import { Fleet, needsOf, type Provider } from '@berth/fleet';
import { expect, test } from 'vitest';
import { Dice } from '../peers/dice.ts';
import { parsed, randomFlavor, randomGroup } from './random/requests.ts';
import { changeAtRandom, hostNames, randomWorld } from './random/worlds.ts';

const HISTORIES = 60;

function describeProvider(provider: Provider) {
  const { name, parent, supplies, used, capabilities, occupants, starting, exclusive, closure } = provider;
  const amounts = [supplies, used].map(Object.fromEntries);
  return [name, parent?.name, amounts, [...capabilities].sort(), occupants, starting, exclusive, closure];
}

/** All that the rules read, and what the engine makes of it. */
function portrait(fleet: Fleet, definitions: readonly Definition[]): string {
  const trees = [...fleet.hosts.values(), ...fleet.pools.values()].map((tree) => [
    tree.name,
    {
      providers: tree.providers.map(describeProvider),
      pools: tree.pools.map(({ name }) => name),
      topology: Object.fromEntries(tree.topology),
      rules: [
        [...tree.aggregates],
        tree.maxInstances,
        tree.maxIoOps,
        [...(tree.tenants ?? [])],
        tree.isolatedBy,
      ],
    },
  ]);
  const answers = definitions.map(needsOf).map((needs) => {
    const decision = new Engine(fleet).place(needs, 1);
    const groups = needs.memberships.map((membership) =>
      Object.fromEntries(
        [...fleet.groups.domains(membership)].map(([name, tally]) => [name, Object.fromEntries(tally)]),
      ),
    );
    return [groups, 'reason' in decision ? { ...decision.reason, message: '' } : decision];
  });
  return canonicalJson([Object.fromEntries(trees), answers]);
}

test('a fleet loaded in any order equals the one that followed the whole history', () => {
  for (let seed = 1; seed <= HISTORIES; seed++) {
    const dice = new Dice(seed);
    const hosts = hostNames(dice.between(2, 6));
    const world = randomWorld(dice, hosts);
    const probe = parsed(randomFlavor(dice), { groups: [randomGroup(dice)] });
    const definitions = () => [probe, ...world.cell().residents.map(({ definition }) => definition)];
    dice.times(0, 30, () => {
      changeAtRandom(dice, world, hosts);
      if (dice.chance(0.2)) portrait(world.fleet, definitions());
    });
    const expected = portrait(world.fleet, definitions());

    // A read fills caches, which the entities that come after it must then correct.
    for (const chanceOfRead of [0, 0.1]) {
      const fleet = new Fleet();
      for (const entity of dice.shuffle(world.entities)) {
        fleet.apply(entity, true);
        if (dice.chance(chanceOfRead)) portrait(fleet, definitions());
      }
      expect(portrait(fleet, definitions()), `seed ${seed}`).toBe(expected);
    }
  }
});
