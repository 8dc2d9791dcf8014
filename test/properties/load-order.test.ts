import { canonicalJson, type Definition } from '@berth/api';
import { Engine } from '@berth/engine';
import { Fleet, needsOf, type Provider } from '@berth/state';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { parseDefinition, randomFlavor, randomGroup } from './random/requests.ts';
import { changeAtRandom, hostNames, randomWorld } from './random/world.ts';

const HISTORIES = 60;

function describeProvider(provider: Provider) {
  const { name, parent, supplies, used, capabilities, occupants, starting, exclusive, unavailableReason } = provider;
  const amounts = [supplies, used].map(Object.fromEntries);
  return [name, parent?.name, amounts, [...capabilities].sort(), occupants, starting, exclusive, unavailableReason];
}

/** Serializes everything that the rules read, and the engine's decisions for these definitions. */
function fingerprint(fleet: Fleet, definitions: readonly Definition[]): string {
  const trees = [...fleet.hosts.values(), ...fleet.pools.values()].map((tree) => [
    tree.name,
    {
      providers: tree.providers.map(describeProvider),
      pools: tree.pools.map(({ name }) => name),
      topology: Object.fromEntries(tree.topology),
      rules: [[...tree.aggregates], tree.maxInstances, tree.maxIoOps, [...(tree.tenants ?? [])], tree.isolatedBy],
    },
  ]);
  const answers = definitions.map(needsOf).map((needs) => {
    const result = new Engine(fleet).findOrExplain(needs, 1);
    const groups = needs.memberships.map((membership) =>
      Object.fromEntries(
        [...fleet.groups.domains(membership)].map(([name, counts]) => [name, Object.fromEntries(counts)]),
      ),
    );
    return [groups, 'reason' in result ? { ...result.reason, message: '' } : result];
  });
  return canonicalJson([Object.fromEntries(trees), answers]);
}

test('a fleet loaded in any order equals the fleet that applied the whole history', () => {
  for (let seed = 1; seed <= HISTORIES; seed++) {
    const random = new Rng(seed);
    const hosts = hostNames(random.between(2, 6));
    const world = randomWorld(random, hosts);
    const probe = parseDefinition(randomFlavor(random), { groups: [randomGroup(random)] });
    const definitions = () => [probe, ...world.cell().occupants.map(({ definition }) => definition)];
    random.times(0, 30, () => {
      changeAtRandom(random, world, hosts);
      if (random.chance(0.2)) fingerprint(world.fleet, definitions());
    });
    const expected = fingerprint(world.fleet, definitions());

    // A read fills caches, which later entities must then invalidate.
    for (const chanceOfRead of [0, 0.1]) {
      const fleet = new Fleet();
      for (const entity of random.shuffle(world.entities)) {
        fleet.apply(entity, true);
        if (random.chance(chanceOfRead)) fingerprint(fleet, definitions());
      }
      expect(fingerprint(fleet, definitions()), `seed ${seed}`).toBe(expected);
    }
  }
});
