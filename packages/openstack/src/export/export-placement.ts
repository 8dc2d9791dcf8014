// Copies one Placement API into another, for a site that goes back from Berth to Placement.
import { canonicalJson } from '@berth/api';
import pMap from 'p-map';
import { z } from 'zod';
import { ImportOutput } from '../import/import-output.ts';
import { PlacementClient, PlacementError, type PlacementOptions, WITH_TYPES } from '../import/placement-client.ts';
import { buildTrees, flattenTree } from '../import/provider-tree.ts';
import {
  CONCURRENCY,
  type Consumer,
  describeProvider,
  listProviders,
  type PlacementSnapshot,
  type ResourceProvider,
  readSnapshot,
} from '../import/snapshot.ts';
import { type Inventories, MAX_INT } from '../model/inventories.ts';
import { acceptableParts, isCustom } from './acceptable-parts.ts';

const CONSUMERS_PER_CALL = 100;
const ASPECTS = ['inventories', 'traits', 'aggregates'] as const;
const written = z.object({ resource_provider_generation: z.int() });

export interface ExportResult {
  readonly providers: number;
  readonly consumers: number;
  /** Statements for Placement's database. No call of its API can set a generation. */
  readonly generationSql: string[];
  /** What the copy left out or changed, one sentence each. */
  readonly notes: string[];
}

/** Only reads from `from`. After a PlacementError, another call continues the copy, unless the source has changed. */
export async function exportPlacement(from: PlacementOptions, to: PlacementOptions): Promise<ExportResult> {
  const client = new PlacementClient(to);
  const source = await readSnapshot(new PlacementClient(from));
  const present = await readSnapshot(client);
  const output = new ImportOutput();
  const roots = buildTrees(source.providers, output);
  const trees = roots.map((root) => flattenTree(root).map((each) => ({ ...each, name: each.berthName })));
  const wanted = acceptableParts({ ...source, providers: trees.flat() }, present, client.version, output);
  const obstacle = findObstacle(present, wanted);
  if (obstacle) throw new PlacementError(`${to.url} must be empty, but ${obstacle}; nothing was written`);

  await createNames('resource_classes', wanted.classes, present.classes, client);
  await createNames('traits', wanted.traits, present.traits, client);
  const copied = byUuid(present.consumers);
  const consumers = wanted.consumers.filter(({ uuid }) => !copied.has(uuid));
  const gaining = new Set(consumers.flatMap(({ allocations }) => Object.keys(allocations)));
  const [providers, targets] = [byUuid(wanted.providers), byUuid(present.providers)];
  const writeTree = async (tree: readonly ResourceProvider[]): Promise<void> => {
    for (const { uuid } of tree) {
      const provider = providers.get(uuid) as ResourceProvider;
      const first = gaining.has(uuid) ? { ...provider, inventories: unlimited(provider.inventories) } : provider;
      await writeProvider(first, targets.get(uuid), client);
    }
  };
  await pMap(trees, writeTree, CONCURRENCY);
  await writeConsumers(consumers, client);
  const restore = ({ uuid, generation }: { uuid: string; generation: number }): Promise<number> =>
    replace(providers.get(uuid) as ResourceProvider, 'inventories', generation, client);
  const widened = (await listProviders(client)).filter(({ uuid }) => gaining.has(uuid));
  await pMap(widened, restore, CONCURRENCY);
  // Most consumers were written once, and have that generation again.
  const rewritten = wanted.consumers.filter(({ generation }) => generation > 1);
  return {
    providers: wanted.providers.length,
    consumers: wanted.consumers.length,
    generationSql: [...sqlFor('resource_providers', wanted.providers), ...sqlFor('consumers', rewritten)],
    notes: [...source.notes, ...output.notes],
  };
}

/** The target may hold only what an interrupted copy of this source has written, so that nothing is overwritten. */
function findObstacle(present: PlacementSnapshot, wanted: PlacementSnapshot): string | undefined {
  const [providers, consumers] = [byUuid(wanted.providers), byUuid(wanted.consumers)];
  const provider = present.providers.find((target) => {
    const source = providers.get(target.uuid);
    if (source?.name !== target.name || source.parent_provider_uuid !== target.parent_provider_uuid) return true;
    const first = { ...source, inventories: unlimited(source.inventories) };
    return ASPECTS.some((aspect) => [undefined, first, source].every((each) => differ(target, each, aspect)));
  });
  if (provider) return `it has the ${describeProvider(provider)}, which the source lacks or has otherwise`;
  const contentOf = (consumer?: Consumer): string => canonicalJson({ ...consumer, generation: 0 });
  const consumer = present.consumers.find((each) => contentOf(each) !== contentOf(consumers.get(each.uuid)));
  return consumer && `it has the consumer ${consumer.uuid}, which the source lacks or has otherwise`;
}

/** A provider that doesn't exist has nothing. */
function differ(one: ResourceProvider, other: ResourceProvider | undefined, aspect: (typeof ASPECTS)[number]): boolean {
  return other ? canonicalJson(one[aspect]) !== canonicalJson(other[aspect]) : Object.keys(one[aspect]).length > 0;
}

/** Placement refuses an allocation that doesn't fit, but lets an inventory shrink under one that it has. */
function unlimited(inventories: Inventories): Inventories {
  const record = { total: MAX_INT, reserved: 0, min_unit: 1, max_unit: MAX_INT, step_size: 1, allocation_ratio: 1024 };
  return Object.fromEntries(Object.keys(inventories).map((name) => [name, record]));
}

async function createNames(
  collection: string,
  wanted: readonly string[],
  present: readonly string[],
  client: PlacementClient,
): Promise<void> {
  const known = new Set(present);
  // Placement numbers a new class after the highest so far, so calls in parallel would collide.
  for (const name of wanted)
    if (isCustom(name) && !known.has(name)) await client.write('PUT', `/${collection}/${name}`);
}

async function writeProvider(
  provider: ResourceProvider,
  target: ResourceProvider | undefined,
  client: PlacementClient,
): Promise<void> {
  const { uuid, name, parent_provider_uuid } = provider;
  if (!target) await client.write('POST', '/resource_providers', { uuid, name, parent_provider_uuid });
  let generation = target?.generation ?? 0;
  for (const aspect of ASPECTS)
    if (differ(provider, target, aspect)) generation = await replace(provider, aspect, generation, client);
}

/** Returns the provider's new generation. */
async function replace(
  provider: ResourceProvider,
  aspect: (typeof ASPECTS)[number],
  generation: number,
  client: PlacementClient,
): Promise<number> {
  const path = `/resource_providers/${provider.uuid}/${aspect}`;
  const answer = await client.write('PUT', path, {
    [aspect]: provider[aspect],
    resource_provider_generation: generation,
  });
  return client.parse(path, answer, written).resource_provider_generation;
}

/** One call at a time, since those that share a pool would conflict on its generation. */
async function writeConsumers(consumers: readonly Consumer[], client: PlacementClient): Promise<void> {
  for (const hasType of [true, false]) {
    const group = consumers.filter(({ type }) => (type !== undefined) === hasType);
    // A microversion that has types requires one.
    const version = hasType ? client.version : Math.min(client.version, WITH_TYPES - 1);
    while (group.length > 0) {
      const bodies = group.splice(-CONSUMERS_PER_CALL).map((consumer) => [consumer.uuid, bodyOf(consumer)]);
      await client.write('POST', '/allocations', Object.fromEntries(bodies), version);
    }
  }
}

function bodyOf({ allocations, project, user, type }: Consumer): object {
  return {
    allocations: Object.fromEntries(Object.entries(allocations).map(([uuid, resources]) => [uuid, { resources }])),
    project_id: project,
    user_id: user,
    consumer_generation: null,
    consumer_type: type,
  };
}

/** A generation that a client has cached is then either outdated, or stands for the same content as before. */
function sqlFor(table: string, rows: ReadonlyArray<{ uuid: string; generation: number }>): string[] {
  return rows.map(
    ({ uuid, generation }) =>
      `UPDATE ${table} SET generation = ${generation} WHERE uuid = '${uuid}' AND generation < ${generation};`,
  );
}

function byUuid<Item extends { readonly uuid: string }>(items: readonly Item[]): Map<string, Item> {
  return new Map(items.map((item) => [item.uuid, item]));
}
