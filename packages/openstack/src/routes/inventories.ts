import type { ExternalProblem, Provider } from '@berth/state';
import { z } from 'zod';
import { type Inventories, inventoriesOf, MAX_INT, recordsOf } from '../model/inventories.ts';
import type { PlacementModel } from '../model/placement-model.ts';
import { STANDARD_CLASSES } from '../model/standard-names.ts';
import { type ApiError, badRequest, conflict, type ErrorCode, notFound } from '../protocol/errors.ts';
import { requireClasses } from '../protocol/filters.ts';
import type { ApiRequest, Reply, Route } from '../protocol/route.ts';
import { integer, parseBody, upperCaseName } from '../protocol/validation.ts';
import { PROVIDER_PATH, providerIn, requireGeneration } from './providers.ts';

const MAX_FLOAT = 3.40282e38;
const PATH = `${PROVIDER_PATH}/inventories`;

const atLeast = (minimum: number): z.ZodInt => integer.min(minimum, '').max(MAX_INT, '');
const inventorySchema = z.strictObject({
  resource_provider_generation: integer.optional(),
  total: atLeast(1),
  reserved: atLeast(0).default(0),
  min_unit: atLeast(1).default(1),
  max_unit: atLeast(1).default(MAX_INT),
  step_size: atLeast(1).default(1),
  allocation_ratio: z.number().max(MAX_FLOAT).default(1),
});
const createSchema = inventorySchema.extend({ resource_class: upperCaseName });
const updateSchema = inventorySchema.extend({ resource_provider_generation: integer });
export const inventoriesSchema = z.strictObject({
  resource_provider_generation: integer,
  inventories: z.record(
    z.string(),
    inventorySchema.transform(({ resource_provider_generation, ...inventory }) => inventory),
  ),
});

export const INVENTORY_ROUTES: readonly Route[] = [
  { method: 'GET', path: PATH, handle: listInventories },
  { method: 'POST', path: PATH, handle: createInventory },
  { method: 'PUT', path: PATH, handle: setInventories },
  {
    method: 'DELETE',
    path: PATH,
    since: 5,
    statusBefore: 405,
    handle: (request, model) => replacing(providerIn(request, model), {}, model),
  },
  { method: 'GET', path: `${PATH}/:name`, handle: showInventory },
  { method: 'PUT', path: `${PATH}/:name`, handle: updateInventory },
  { method: 'DELETE', path: `${PATH}/:name`, handle: deleteInventory },
];

function listInventories(request: ApiRequest, model: PlacementModel): Reply {
  const provider = providerIn(request, model);
  return { body: { resource_provider_generation: model.generationOf(provider), inventories: inventoriesOf(provider) } };
}

function showInventory(request: ApiRequest, model: PlacementModel): Reply {
  const { uuid, name } = request.params;
  const provider = providerIn(request, model);
  if (!provider.supplies.has(name)) throw notFound(`No inventory of class ${name} for ${uuid}`);
  return { body: { ...inventoriesOf(provider)[name], resource_provider_generation: model.generationOf(provider) } };
}

function createInventory(request: ApiRequest, model: PlacementModel): Reply {
  const { uuid } = request.params;
  const provider = providerIn(request, model);
  const { resource_class: name, resource_provider_generation, ...inventory } = parseBody(request.body, createSchema);
  const heading = `Unable to create inventory for resource provider ${uuid}`;
  requireCapacity({ [name]: inventory }, request, heading);
  requireClasses([name], model, heading);
  if (provider.supplies.has(name)) throw conflict(`Update conflict: ${uuid} has ${name} already`, 'concurrent_update');
  return {
    ...replacing(provider, { ...inventoriesOf(provider), [name]: inventory }, model),
    status: 201,
    location: `/resource_providers/${uuid}/inventories/${name}`,
    body: { ...inventory, resource_provider_generation: model.generationOf(provider) + 1 },
  };
}

function setInventories(request: ApiRequest, model: PlacementModel): Reply {
  const { uuid } = request.params;
  const provider = providerIn(request, model);
  const { resource_provider_generation: generation, inventories } = parseBody(request.body, inventoriesSchema);
  requireGeneration(generation, provider, model);
  requireCapacity(inventories, request, `Unable to update inventory for resource provider ${uuid}`);
  requireClasses(Object.keys(inventories), model, `Unknown resource class in inventory for resource provider ${uuid}`);
  return {
    ...replacing(provider, inventories, model),
    body: { resource_provider_generation: generation + 1, inventories },
  };
}

function updateInventory(request: ApiRequest, model: PlacementModel): Reply {
  const { uuid, name } = request.params;
  const provider = providerIn(request, model);
  const { resource_provider_generation: generation, ...inventory } = parseBody(request.body, updateSchema);
  requireGeneration(generation, provider, model);
  requireCapacity({ [name]: inventory }, request, `Unable to update inventory for resource provider ${uuid}`);
  if (!model.hasClass(name)) throw notFound(`No such resource class ${name}.`);
  if (!provider.supplies.has(name))
    throw badRequest(`No inventory record with resource class for resource provider ${uuid}: it has no ${name}`);
  return {
    ...replacing(provider, { ...inventoriesOf(provider), [name]: inventory }, model),
    body: { ...inventory, resource_provider_generation: generation + 1 },
  };
}

function deleteInventory(request: ApiRequest, model: PlacementModel): Reply {
  const { name } = request.params;
  const provider = providerIn(request, model);
  if (!provider.supplies.has(name)) throw notFound(`No inventory of class ${name} found for delete`);
  const { [name]: _, ...others } = inventoriesOf(provider);
  return replacing(provider, others, model, 'concurrent_update');
}

function replacing(provider: Provider, inventories: Inventories, model: PlacementModel, inUseCode?: ErrorCode): Reply {
  return {
    change: { providers: [{ ...model.referAsIs(provider), addToGeneration: 1, inventory: recordsOf(inventories) }] },
    errorFor: (problem) => inventoryInUse(problem, model, inUseCode),
  };
}

export function inventoryInUse(
  problem: ExternalProblem,
  model: PlacementModel,
  code: ErrorCode = 'inventory.inuse',
): ApiError | undefined {
  if (problem.kind !== 'inventory-in-use') return undefined;
  const standard = [...STANDARD_CLASSES].filter((name) => problem.classes.includes(name));
  const classes = [...new Set([...standard, ...problem.classes])].join(', ');
  const uuid = model.fleet.externalNames.uuidOf(problem.provider);
  return conflict(`update conflict: Inventory for '${classes}' on resource provider '${uuid}' in use.`, code);
}

/** Before 1.26 some capacity must be left. */
function requireCapacity(inventories: Inventories, { params, version }: ApiRequest, heading: string): void {
  for (const [name, { total, reserved, allocation_ratio }] of Object.entries(inventories)) {
    if (Math.trunc((total - reserved) * allocation_ratio) >= (version >= 26 ? 0 : 1)) continue;
    throw badRequest(
      `${heading}: Invalid inventory for '${name}' on resource provider '${params.uuid}'. ` +
        `The reserved value is greater than ${version >= 26 ? '' : 'or equal to '}total.`,
    );
  }
}
