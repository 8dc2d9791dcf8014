import type { ExternalProviderChange, ExternalWorkloadChange } from '@berth/api';
import type { ExternalProblem, Provider } from '@berth/state';
import { z } from 'zod';
import { findConsumer, NOBODY, ownerFields, UNKNOWN_TYPE } from '../model/consumers.ts';
import { recordsOf } from '../model/inventories.ts';
import type { PlacementModel } from '../model/placement-model.ts';
import { canonicalUuid } from '../model/uuids.ts';
import { type ApiError, badRequest, conflict, notFound } from '../protocol/errors.ts';
import { requireClasses } from '../protocol/filters.ts';
import type { ApiRequest, Reply, Route } from '../protocol/route.ts';
import { nonEmpty, parseBody } from '../protocol/validation.ts';
import { byVersion, since } from '../protocol/versions.ts';
import { type ConsumerBody, consumersSchema, oneConsumerSchema, uuidKey } from './allocation-schemas.ts';
import { inventoriesSchema, inventoryInUse } from './inventories.ts';
import { PROVIDER_PATH, providerIn, requireGeneration } from './providers.ts';

const PATH = '/allocations/:uuid';

const postSchema = byVersion((version) => nonEmpty(consumersSchema(version)));
const reshapeSchema = byVersion((version) =>
  z.strictObject({
    inventories: nonEmpty(z.record(uuidKey, inventoriesSchema)),
    allocations: consumersSchema(version),
  }),
);

export const ALLOCATION_ROUTES: readonly Route[] = [
  { method: 'GET', path: `${PROVIDER_PATH}/allocations`, handle: listOfProvider },
  { method: 'GET', path: PATH, handle: listOfConsumer },
  { method: 'PUT', path: PATH, handle: setAllocations },
  { method: 'DELETE', path: PATH, handle: deleteAllocations },
  {
    method: 'POST',
    path: '/allocations',
    since: 13,
    handle: ({ body, version }, model) => allocating(parseBody(body, postSchema(version)), new Map(), model),
  },
  { method: 'POST', path: '/reshaper', since: 30, handle: reshape },
];

function listOfProvider(request: ApiRequest, model: PlacementModel): Reply {
  const provider = providerIn(request, model);
  const allocations = [...provider.instances].flatMap(({ workload }) => {
    const consumer = findConsumer(workload, model.fleet);
    if (!consumer || !Object.hasOwn(consumer.allocations, provider.name)) return [];
    const generation = since(28, request.version, { consumer_generation: consumer.generation });
    return [[workload, { resources: consumer.allocations[provider.name], ...generation }]];
  });
  return {
    body: { allocations: Object.fromEntries(allocations), resource_provider_generation: model.generationOf(provider) },
  };
}

function listOfConsumer({ params, version }: ApiRequest, model: PlacementModel): Reply {
  const consumer = findConsumer(params.uuid, model.fleet);
  if (!consumer) return { body: { allocations: {} } };
  // Placement promises no order, but osc-placement's tests expect the older provider first.
  const { externalNames } = model.fleet;
  const held = Object.entries(consumer.allocations).sort(
    ([a], [b]) => externalNames.rankOf(a) - externalNames.rankOf(b),
  );
  const allocations = held.map(([name, resources]) => {
    const provider = model.fleet.provider(name) as Provider;
    return [model.uuidOf(provider), { resources, generation: model.generationOf(provider) }];
  });
  const body = {
    allocations: Object.fromEntries(allocations),
    ...since(12, version, { project_id: consumer.project, user_id: consumer.user }),
    ...since(28, version, { consumer_generation: consumer.generation }),
    ...since(38, version, { consumer_type: consumer.type ?? UNKNOWN_TYPE }),
  };
  return { body };
}

function setAllocations({ params, body, version }: ApiRequest, model: PlacementModel): Reply {
  const uuid = canonicalUuid(params.uuid);
  if (!uuid) throw badRequest(`Malformed consumer_uuid: ${params.uuid}`);
  return allocating({ [uuid]: parseBody(body, oneConsumerSchema(version)) }, new Map(), model);
}

/** As in Placement, this raises no provider's generation. */
function deleteAllocations({ params: { uuid } }: ApiRequest, model: PlacementModel): Reply {
  const consumer = findConsumer(uuid, model.fleet);
  if (!consumer) throw notFound(`No allocations for consumer '${uuid}'`);
  return { change: { workloads: [{ workload: uuid, ifGeneration: consumer.generation, allocations: {} }] } };
}

function reshape({ body, version }: ApiRequest, model: PlacementModel): Reply {
  const { inventories, allocations } = parseBody(body, reshapeSchema(version));
  const providers = new Map<Provider, ExternalProviderChange>();
  for (const [uuid, { resource_provider_generation, inventories: wanted }] of Object.entries(inventories)) {
    const provider = model.find(uuid);
    if (!provider)
      throw badRequest(`Resource provider ${uuid} in inventories not found`, 'resource_provider.not_found');
    requireGeneration(resource_provider_generation, provider, model);
    // Placement first adds the new classes, if there are any, and removes the others at the end. Each step counts.
    const addToGeneration = Object.keys(wanted).length > 0 ? 2 : 1;
    providers.set(provider, { ...model.referAsIs(provider), addToGeneration, inventory: recordsOf(wanted) });
  }
  return allocating(allocations, providers, model);
}

/** Replaces the consumers' allocations, together with these changes of inventories. */
function allocating(
  bodies: Readonly<Record<string, ConsumerBody>>,
  reshaped: ReadonlyMap<Provider, ExternalProviderChange>,
  model: PlacementModel,
): Reply {
  const entries = Object.entries(bodies);
  const headers = entries.map(([uuid, body]) => consumerChange(uuid, body, model));
  const touched = new Set<Provider>();
  const workloads = entries.map(([uuid, body], index): ExternalWorkloadChange => {
    const allocations = Object.entries(body.allocations).map(([providerUuid, { resources }]) => {
      const provider = model.find(providerUuid);
      if (!provider) throw badRequest(`Allocation for resource provider '${providerUuid}' that does not exist.`);
      touched.add(provider);
      return [provider.name, resources];
    });
    // A provider that a consumer only leaves keeps its generation, unless the consumer leaves them all.
    const emptied = allocations.length > 0 ? undefined : findConsumer(uuid, model.fleet);
    for (const name of Object.keys(emptied?.allocations ?? {})) touched.add(model.fleet.provider(name) as Provider);
    return { ...(headers[index] as ExternalWorkloadChange), allocations: Object.fromEntries(allocations) };
  });
  for (const { inventory = {} } of reshaped.values())
    requireClasses(Object.keys(inventory), model, 'malformed reshaper data');
  for (const { workload, allocations } of workloads)
    for (const resources of Object.values(allocations))
      requireClasses(Object.keys(resources), model, `Unable to allocate inventory for consumer ${workload}`);
  const providers = new Map(reshaped);
  for (const provider of touched) {
    const change: ExternalProviderChange = reshaped.get(provider) ?? model.refer(provider);
    providers.set(provider, { ...change, addToGeneration: (change.addToGeneration ?? 0) + 1 });
  }
  return {
    change: { providers: [...providers.values()], workloads },
    errorFor: (problem) => allocationError(problem, model) ?? inventoryInUse(problem, model),
  };
}

/** A microversion without consumer types leaves the type as it is. */
function consumerChange(
  uuid: string,
  body: ConsumerBody,
  model: PlacementModel,
): Omit<ExternalWorkloadChange, 'allocations'> {
  const present = findConsumer(uuid, model.fleet);
  const ifGeneration = present?.generation ?? null;
  const { consumer_generation: given = ifGeneration, consumer_type: type = present?.type } = body;
  if (given !== ifGeneration)
    throw conflict(`consumer generation conflict - expected ${ifGeneration} but got ${given}`, 'concurrent_update');
  const owner = { project: body.project_id ?? NOBODY, user: body.user_id ?? NOBODY, type };
  return { workload: uuid, ifGeneration, addToGeneration: 1, ...ownerFields(owner) };
}

function allocationError(problem: ExternalProblem, model: PlacementModel): ApiError | undefined {
  if (!('resourceClass' in problem)) return undefined;
  const uuid = model.fleet.externalNames.uuidOf(problem.provider);
  const subject = `'${problem.resourceClass}' on resource provider '${uuid}'`;
  const fault = problem.kind === 'units' ? 'violate inventory constraints' : 'exceed the capacity';
  const detail =
    problem.kind === 'no-inventory'
      ? `Inventory for ${subject} invalid.`
      : `Unable to create allocation for ${subject}. The requested amount would ${fault}.`;
  return conflict(`Unable to allocate inventory: ${detail}`);
}
