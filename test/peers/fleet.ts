import { type Provider, uuidOf } from '../harness/placement-providers.ts';
import type { PlacementServer } from './placement-server.ts';

export * from '../harness/placement-providers.ts';

export const DISABLED = 'COMPUTE_STATUS_DISABLED';
/** Every provider has this trait, so that a query can say "any provider". */
export const ANY_PROVIDER = 'CUSTOM_ANY';

/** The roots: hosts and pools. */
export type Fleet = readonly Provider[];

/** A trait that only this root has, so that a query can name it. */
export function uniqueTraitOf(root: Provider): string {
  return `CUSTOM_IS_${root.name.toUpperCase()}`;
}

export function providersOf(fleet: Fleet): Provider[] {
  return fleet.flatMap((provider) => [provider, ...providersOf(provider.children ?? [])]);
}

export async function createFleet(placement: PlacementServer, fleet: Fleet): Promise<void> {
  const classes = new Set(providersOf(fleet).flatMap(({ inventories }) => Object.keys(inventories)));
  for (const name of classes) {
    if (name.startsWith('CUSTOM_')) await placement.call('PUT', `/resource_classes/${name}`);
  }
  for (const trait of [ANY_PROVIDER, ...fleet.map(uniqueTraitOf)]) await placement.call('PUT', `/traits/${trait}`);
  for (const root of fleet)
    await createProvider(placement, { ...root, traits: [uniqueTraitOf(root), ...(root.traits ?? [])] }, null);
}

async function createProvider(placement: PlacementServer, provider: Provider, parent: string | null): Promise<void> {
  const { name, inventories, traits = [], aggregates = [], children = [] } = provider;
  const uuid = uuidOf(name);
  await placement.call('POST', '/resource_providers', { uuid, name, parent_provider_uuid: parent });
  let generation = 0;
  for (const [aspect, value] of Object.entries({
    inventories,
    traits: [ANY_PROVIDER, ...traits],
    aggregates,
  })) {
    const body = { [aspect]: value, resource_provider_generation: generation };
    const answer = await placement.call<typeof body>('PUT', `/resource_providers/${uuid}/${aspect}`, body);
    generation = answer.resource_provider_generation;
  }
  for (const child of children) await createProvider(placement, child, uuid);
}
