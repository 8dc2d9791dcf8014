import { type Allocations, quote, type Resources } from '@berth/api';
import { groupBy, sortedSet } from '@berth/base';
import { allocationEntries, totalsByClass } from '@berth/state';
import pMap from 'p-map';
import { z } from 'zod';
import { type ConsumerOwner, NOBODY, UNKNOWN_TYPE } from '../model/consumers.ts';
import type { Inventories } from '../model/inventories.ts';
import type { PlacementClient } from './placement-client.ts';

export const CONCURRENCY = { concurrency: 8 };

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
const amounts = z.record(z.string(), z.int());
const allocations = z.record(uuid, z.object({ resources: amounts }));

const BODIES = {
  providers: z.object({ resource_providers: z.array(listing) }),
  inventories: z.object({ inventories: z.record(z.string(), inventory) }),
  traits: z.object({ traits: z.array(z.string()) }),
  classes: z.object({ resource_classes: z.array(z.object({ name: z.string() })) }),
  aggregates: z.object({ aggregates: z.array(uuid) }),
  allocations: z.object({ allocations }),
  usages: z.object({ usages: amounts }),
  consumer: z.object({
    allocations,
    project_id: z.string().default(NOBODY),
    user_id: z.string().default(NOBODY),
    consumer_generation: z.int().default(0),
    consumer_type: z.string().default(UNKNOWN_TYPE),
  }),
};

type Listing = z.output<typeof listing>;

export interface ResourceProvider extends Listing {
  readonly inventories: Inventories;
  readonly traits: readonly string[];
  readonly aggregates: readonly string[];
  readonly consumers: readonly string[];
}

export interface Consumer extends ConsumerOwner {
  readonly uuid: string;
  readonly generation: number;
  /** By the providers' UUIDs. */
  readonly allocations: Allocations;
}

/** Everything in Placement, sorted so that two imports of the same state give the same output. */
export interface PlacementSnapshot {
  readonly providers: readonly ResourceProvider[];
  readonly consumers: readonly Consumer[];
  /** All that exist, whether they are in use or not. */
  readonly classes: readonly string[];
  readonly traits: readonly string[];
  /** What the snapshot lacks, such as the changes during the read: Placement can't be read atomically. */
  readonly notes: readonly string[];
}

export function describeProvider({ name, uuid }: Listing): string {
  return `provider ${quote(name)} (${uuid})`;
}

export async function readSnapshot(client: PlacementClient): Promise<PlacementSnapshot> {
  await client.negotiateVersion();
  const before = await listProviders(client);
  const providers = (await pMap(before, (listed) => readProvider(client, listed), CONCURRENCY)).flat();
  const consumerIds = sortedSet(providers.flatMap(({ consumers }) => consumers));
  const read = await pMap(consumerIds, (id) => readConsumer(client, id), CONCURRENCY);
  const isGone = ({ allocations }: Consumer): boolean => Object.keys(allocations).length === 0;
  const { notes, ...names } = await readNames(client, providers);
  const otherUse = await checkUsages(client, providers, read);
  return {
    providers,
    consumers: read.filter((consumer) => !isGone(consumer)),
    ...names,
    notes: [
      ...changesBetween(before, providers, await listProviders(client)),
      ...read.filter(isGone).map(({ uuid: id }) => `consumer ${id} is left out: it was deleted during the read`),
      ...otherUse,
      ...notes,
    ],
  };
}

export async function listProviders(client: PlacementClient): Promise<Listing[]> {
  const { resource_providers } = await client.get('/resource_providers', BODIES.providers);
  return resource_providers.sort((left, right) => (left.uuid < right.uuid ? -1 : 1));
}

/** Returns an empty list if the provider has been deleted since it was listed. */
async function readProvider(client: PlacementClient, listed: Listing): Promise<ResourceProvider[]> {
  const path = `/resource_providers/${listed.uuid}`;
  const inventories = await client.find(`${path}/inventories`, BODIES.inventories);
  const traits = (await client.find(`${path}/traits`, BODIES.traits))?.traits.sort();
  const aggregates = (await client.find(`${path}/aggregates`, BODIES.aggregates))?.aggregates.sort();
  const usage = await client.find(`${path}/allocations`, BODIES.allocations);
  if (!inventories || !traits || !aggregates || !usage) return [];
  return [{ ...listed, ...inventories, traits, aggregates, consumers: Object.keys(usage.allocations) }];
}

async function readConsumer(client: PlacementClient, id: string): Promise<Consumer> {
  const body = await client.get(`/allocations/${id}`, BODIES.consumer);
  const held = Object.entries(body.allocations).sort(([left], [right]) => (left < right ? -1 : 1));
  return {
    uuid: id,
    generation: body.consumer_generation,
    project: body.project_id,
    user: body.user_id,
    type: body.consumer_type === UNKNOWN_TYPE ? undefined : body.consumer_type,
    allocations: Object.fromEntries(held.map(([provider, { resources }]) => [provider, resources])),
  };
}

async function readNames(
  client: PlacementClient,
  providers: readonly ResourceProvider[],
): Promise<Pick<PlacementSnapshot, 'classes' | 'traits' | 'notes'>> {
  const classes = (await client.find('/resource_classes', BODIES.classes))?.resource_classes.map(({ name }) => name);
  const traits = (await client.find('/traits', BODIES.traits))?.traits;
  return {
    classes: sortedSet([...(classes ?? []), ...providers.flatMap(({ inventories }) => Object.keys(inventories))]),
    traits: sortedSet([...(traits ?? []), ...providers.flatMap((provider) => provider.traits)]),
    notes: Object.entries({ 'resource classes': classes, traits }).flatMap(([kind, listed]) =>
      listed ? [] : `the service does not list its ${kind}, so those that no provider has are left out`,
    ),
  };
}

/** No generation tells that a consumer was deleted. And on Berth's own API, its own workloads are not consumers. */
async function checkUsages(
  client: PlacementClient,
  providers: readonly ResourceProvider[],
  consumers: readonly Consumer[],
): Promise<string[]> {
  const entries = consumers.flatMap(({ allocations }) => allocationEntries(allocations));
  const byProvider = groupBy(entries, ([provider]) => provider);
  const check = async (provider: ResourceProvider): Promise<string[]> => {
    const body = await client.find(`/resource_providers/${provider.uuid}/usages`, BODIES.usages);
    const totals: Resources = totalsByClass(byProvider.get(provider.uuid) ?? []);
    return Object.entries(body?.usages ?? {}).flatMap(([name, used]) => {
      const held = totals[name] ?? 0;
      if (held === used) return [];
      const cause = `it changed during the read${used > held ? ", or Berth's own workloads have the rest" : ''}`;
      return `${describeProvider(provider)} has ${used} ${name} in use, and its consumers come with ${held}: ${cause}`;
    });
  };
  return (await pMap(providers, check, CONCURRENCY)).flat();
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
    return `${describeProvider(provider)} changed during the read, so what was read of it may be out of date`;
  });
}
