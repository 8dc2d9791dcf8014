import { quote } from '@berth/api';
import pMap from 'p-map';
import { z } from 'zod';
import type { Inventories } from '../model/inventories.ts';
import type { PlacementClient } from './placement-client.ts';

const CONCURRENCY = { concurrency: 8 };

/** Validated because it becomes part of a URL path. Placement accepts UUIDs with and without hyphens. */
const uuid = z.string().regex(/^[\da-f-]+$/i, 'must be a UUID');

const listing = z.object({ uuid, name: z.string(), generation: z.int(), parent_provider_uuid: uuid.nullable() });
const inventory = z.object({
  total: z.int(),
  reserved: z.int(),
  allocation_ratio: z.number(),
  min_unit: z.int(),
  max_unit: z.int(),
  step_size: z.int(),
});
const allocations = z.record(uuid, z.object({ resources: z.record(z.string(), z.int()) }));

const BODIES = {
  providers: z.object({ resource_providers: z.array(listing) }),
  inventories: z.object({ inventories: z.record(z.string(), inventory) }),
  traits: z.object({ traits: z.array(z.string()) }),
  aggregates: z.object({ aggregates: z.array(uuid) }),
  allocations: z.object({ allocations }),
  consumer: z.object({ allocations, project_id: z.string().optional() }),
};

type Listing = z.output<typeof listing>;

export interface ResourceProvider extends Listing {
  readonly inventories: Inventories;
  readonly traits: readonly string[];
  readonly aggregates: readonly string[];
  readonly consumers: readonly string[];
}

export interface Consumer extends z.output<typeof BODIES.consumer> {
  readonly uuid: string;
}

/** Everything in Placement, sorted by UUID so that two imports of the same state give the same output. */
export interface PlacementSnapshot {
  readonly providers: readonly ResourceProvider[];
  readonly consumers: readonly Consumer[];
  /** Placement can't be read atomically. These notes say what changed during the read. */
  readonly notes: readonly string[];
}

export function describeProvider({ name, uuid }: Listing): string {
  return `provider ${quote(name)} (${uuid})`;
}

export async function readSnapshot(client: PlacementClient): Promise<PlacementSnapshot> {
  await client.checkVersion();
  const before = await listProviders(client);
  const providers = (await pMap(before, (listed) => readProvider(client, listed), CONCURRENCY)).flat();
  const consumerIds = [...new Set(providers.flatMap(({ consumers }) => consumers))].sort();
  const consumers = await pMap(consumerIds, (id) => readConsumer(client, id), CONCURRENCY);
  return { providers, consumers, notes: changesBetween(before, providers, await listProviders(client)) };
}

async function listProviders(client: PlacementClient): Promise<Listing[]> {
  const { resource_providers } = await client.get('/resource_providers', BODIES.providers);
  return resource_providers.sort((left, right) => (left.uuid < right.uuid ? -1 : 1));
}

/** Returns an empty list if the provider has been deleted since it was listed. */
async function readProvider(client: PlacementClient, listed: Listing): Promise<ResourceProvider[]> {
  const path = `/resource_providers/${listed.uuid}`;
  const inventories = await client.find(`${path}/inventories`, BODIES.inventories);
  const traits = await client.find(`${path}/traits`, BODIES.traits);
  const aggregates = await client.find(`${path}/aggregates`, BODIES.aggregates);
  const usage = await client.find(`${path}/allocations`, BODIES.allocations);
  if (!inventories || !traits || !aggregates || !usage) return [];
  return [{ ...listed, ...inventories, ...traits, ...aggregates, consumers: Object.keys(usage.allocations) }];
}

async function readConsumer(client: PlacementClient, id: string): Promise<Consumer> {
  return { uuid: id, ...(await client.get(`/allocations/${id}`, BODIES.consumer)) };
}

function changesBetween(before: Listing[], read: Listing[], after: Listing[]): string[] {
  const byUuid = (list: Listing[]): Map<string, Listing> => new Map(list.map((item) => [item.uuid, item]));
  const [first, complete, last] = [byUuid(before), byUuid(read), byUuid(after)];
  return [...byUuid([...after, ...before]).values()].flatMap((provider) => {
    const { uuid: id, generation, name, parent_provider_uuid: parent } = provider;
    if (!first.has(id)) return `${describeProvider(provider)} was created during the read, and is left out`;
    if (!complete.has(id)) return `${describeProvider(provider)} was deleted during the read, and is left out`;
    const now = last.get(id);
    // Renaming a provider, or moving it to another parent, doesn't change its generation.
    if (now?.generation === generation && now.name === name && now.parent_provider_uuid === parent) return [];
    return `${describeProvider(provider)} changed during the read, so what is imported of it may be out of date`;
  });
}
