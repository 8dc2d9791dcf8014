import { randomUUID } from 'node:crypto';
import { type ExternalProblem, externalNeeds, externalRoom, fitsUnits, type Provider } from '@berth/state';
import { z } from 'zod';
import type { PlacementModel } from '../model/placement-model.ts';
import { canonicalUuid } from '../model/uuids.ts';
import { type ApiError, badRequest, conflict, notFound } from '../protocol/errors.ts';
import {
  type Condition,
  hasTraits,
  isMember,
  parseAggregates,
  parseResources,
  parseTraits,
  requireClasses,
  requireTraits,
} from '../protocol/filters.ts';
import type { ApiRequest, Reply, Route } from '../protocol/route.ts';
import { parseBody, parseQuery, providerName, uuid } from '../protocol/validation.ts';
import { byVersion, since } from '../protocol/versions.ts';

export const PROVIDER_PATH = '/resource_providers/:uuid';
const LINKS_SINCE = Object.entries({ inventories: 0, usages: 0, aggregates: 1, traits: 6, allocations: 11 });
const NO_PARENT = 'parent provider UUID does not exist.';

const updateSchema = byVersion((version) =>
  z.strictObject({
    name: providerName,
    ...since(14, version, { parent_provider_uuid: uuid.nullish() }),
  }),
);
const createSchema = byVersion((version) => updateSchema(version).extend({ uuid: uuid.optional() }));
const listSchema = byVersion((version) =>
  z
    .strictObject({
      name: z.string(),
      uuid,
      ...since(3, version, { member_of: z.string() }),
      ...since(4, version, { resources: z.string() }),
      ...since(14, version, { in_tree: uuid }),
      ...since(18, version, { required: z.string() }),
    })
    .partial(),
);

export const PROVIDER_ROUTES: readonly Route[] = [
  { method: 'GET', path: '/resource_providers', handle: listProviders },
  { method: 'POST', path: '/resource_providers', handle: createProvider },
  {
    method: 'GET',
    path: PROVIDER_PATH,
    handle: (request, model) => ({ body: documentOf(fieldsOf(providerIn(request, model), model), request.version) }),
  },
  { method: 'PUT', path: PROVIDER_PATH, handle: updateProvider },
  { method: 'DELETE', path: PROVIDER_PATH, handle: deleteProvider },
];

/** The provider that the path names. */
export function providerIn({ params }: ApiRequest, model: PlacementModel, remark = ''): Provider {
  const provider = model.find(params.uuid);
  if (!provider) throw notFound(`No resource provider with uuid ${params.uuid} found${remark}`);
  return provider;
}

/** Placement's words for a conflict over traits or aggregates. */
export const GENERATION_CHANGED =
  "Resource provider's generation already changed. Please update the generation and try again.";

export function requireGeneration(given: number, provider: Provider, model: PlacementModel, detail?: string): void {
  const actual = model.generationOf(provider);
  if (given === actual) return;
  const subject = `resource provider generation conflict for provider ${model.uuidOf(provider)}`;
  throw conflict(detail ?? `${subject}: actual: ${actual}, given: ${given}`, 'concurrent_update');
}

interface ProviderFields {
  readonly uuid: string;
  readonly name: string;
  readonly generation: number;
  readonly parent_provider_uuid: string | null;
  readonly root_provider_uuid: string;
}

function fieldsOf(provider: Provider, model: PlacementModel): ProviderFields {
  const uuid = model.uuidOf(provider);
  const generation = model.generationOf(provider);
  return { uuid, name: provider.name, generation, ...positionUnder(provider.parent, uuid, model) };
}

function positionUnder(
  parent: Provider | undefined,
  own: string,
  model: PlacementModel,
): Pick<ProviderFields, 'parent_provider_uuid' | 'root_provider_uuid'> {
  return {
    parent_provider_uuid: parent ? model.uuidOf(parent) : null,
    root_provider_uuid: parent?.root ? model.uuidOf(parent.root) : own,
  };
}

function documentOf({ uuid, name, generation, ...position }: ProviderFields, version: number): object {
  const href = `/resource_providers/${uuid}`;
  const links = LINKS_SINCE.filter(([, first]) => version >= first).map(([rel]) => ({ rel, href: `${href}/${rel}` }));
  return { uuid, name, generation, links: [{ rel: 'self', href }, ...links], ...since(14, version, position) };
}

function listProviders({ query, version }: ApiRequest, model: PlacementModel): Reply {
  const { name, uuid, in_tree, resources } = parseQuery(query, listSchema(version)) as Partial<Record<string, string>>;
  const aggregates = parseAggregates(query, 'member_of', version);
  const traits = parseTraits(query.getAll('required'), version);
  const amounts = [...(resources === undefined ? [] : parseResources(resources))];
  requireTraits(traits, model, 'Invalid trait(s) in "required" parameter');
  requireClasses(
    amounts.map(([resourceClass]) => resourceClass),
    model,
    'Invalid resource class in resources parameter',
  );
  const needs = externalNeeds(model.fleet);
  const hasRoom = (provider: Provider, [resourceClass, amount]: [string, number]): boolean => {
    const supply = provider.supplies.get(resourceClass);
    return !!supply && fitsUnits(supply, amount) && amount <= externalRoom(provider, resourceClass, supply, needs);
  };
  const providers = scopeOf(in_tree, aggregates, model).filter(
    (provider) =>
      provider.root !== undefined &&
      (!name || provider.name === name) &&
      (uuid === undefined || model.uuidOf(provider) === uuid) &&
      isMember(provider, aggregates) &&
      hasTraits(provider, traits) &&
      amounts.every((amount) => hasRoom(provider, amount)),
  );
  return { body: { resource_providers: providers.map((each) => documentOf(fieldsOf(each, model), version)) } };
}

/** Every compute node asks again and again for its own tree and for its aggregates' pools, which must take no scan. */
function scopeOf(
  tree: string | undefined,
  { anyOf: [choices] }: Condition,
  model: PlacementModel,
): readonly Provider[] {
  if (tree !== undefined) return model.find(tree)?.tree?.providers ?? [];
  if (!choices) return model.providers();
  return [...new Set(choices.flatMap((uuid) => [...(model.fleet.aggregates.get(uuid)?.members ?? [])]))];
}

function createProvider({ body, version }: ApiRequest, model: PlacementModel): Reply {
  const { name, uuid: given = '', parent_provider_uuid } = parseBody(body, createSchema(version));
  const uuid = canonicalUuid(given) ?? randomUUID();
  const refusal = (why: string): ApiError =>
    badRequest(`Unable to create resource provider "${name}", ${uuid}: ${why}`);
  if (parent_provider_uuid === uuid) throw refusal('parent provider UUID cannot be same as UUID.');
  const parent = parent_provider_uuid ? model.find(parent_provider_uuid as string) : undefined;
  if (parent_provider_uuid && !parent) throw refusal(NO_PARENT);
  if (model.find(uuid)) throw duplicate(`uuid: ${uuid}`);
  const fields = { uuid, name, generation: 0, ...positionUnder(parent, uuid, model) };
  return {
    ...(version >= 20 ? { body: documentOf(fields, version) } : { status: 201 }),
    location: `/resource_providers/${uuid}`,
    change: {
      providers: [
        { provider: name, uuid, ifGeneration: null, parent: parent?.name },
        ...(parent && parent.name !== name ? [model.refer(parent)] : []),
      ],
    },
    errorFor: duplicateIn,
  };
}

function updateProvider(request: ApiRequest, model: PlacementModel): Reply {
  const { body, version } = request;
  const provider = providerIn(request, model);
  const present = fieldsOf(provider, model);
  const { name, parent_provider_uuid: parentUuid = present.parent_provider_uuid } = parseBody(
    body,
    updateSchema(version),
  );
  const refusal = (why: string): ApiError => badRequest(`Unable to save resource provider ${present.uuid}: ${why}`);
  const parent = parentUuid ? model.find(parentUuid as string) : undefined;
  if (parentUuid && !parent) throw refusal(NO_PARENT);
  const isMoved = parent !== provider.parent;
  if (isMoved && provider.parent && version < 37)
    throw refusal(`${parent ? 're' : 'un'}-parenting a provider is not currently allowed.`);
  const change = {
    ...model.refer(provider),
    ...(isMoved && { parent: parent?.name ?? null }),
    ...(name !== provider.name && { rename: name }),
  };
  return {
    body: documentOf({ ...present, name, ...positionUnder(parent, present.uuid, model) }, version),
    change: { providers: parent ? [change, model.refer(parent)] : [change] },
    errorFor: (problem) =>
      problem.kind === 'loop' ? refusal('creating loop in the provider tree is not allowed.') : duplicateIn(problem),
  };
}

function deleteProvider(request: ApiRequest, model: PlacementModel): Reply {
  const { uuid } = request.params;
  const errorFor = ({ kind }: ExternalProblem): ApiError | undefined => {
    if (kind === 'has-children') {
      const detail = `Unable to delete parent resource provider ${uuid}: It has child resource providers.`;
      return conflict(detail, 'resource_provider.cannot_delete_parent');
    }
    const detail = `Unable to delete resource provider ${uuid}: Resource provider has allocations.`;
    return kind === 'in-use' ? conflict(detail, 'resource_provider.inuse') : undefined;
  };
  const provider = providerIn(request, model, ' for delete');
  return { change: { providers: [{ ...model.refer(provider), delete: true }] }, errorFor };
}

function duplicateIn(problem: ExternalProblem): ApiError | undefined {
  if (problem.kind === 'name-taken') return duplicate(`name: ${problem.provider}`);
  return problem.kind === 'uuid-taken' ? duplicate(`uuid: ${problem.uuid}`) : undefined;
}

function duplicate(what: string): ApiError {
  return conflict(`Conflicting resource provider ${what} already exists.`, 'duplicate_name');
}
