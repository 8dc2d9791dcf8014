import { z } from 'zod';
import type { PlacementModel } from '../model/placement-model.ts';
import type { ApiRequest, Reply, Route } from '../protocol/route.ts';
import { integer, parseBody, uuid, violates } from '../protocol/validation.ts';
import { since } from '../protocol/versions.ts';
import { GENERATION_CHANGED, PROVIDER_PATH, providerIn, requireGeneration } from './providers.ts';

const PATH = `${PROVIDER_PATH}/aggregates`;
/** Before this microversion, a provider's generation does not cover its aggregates. */
const WITH_GENERATION = 19;

const listSchema = z
  .array(uuid)
  .refine((uuids) => new Set(uuids).size === uuids.length, violates('uniqueItems', 'has non-unique elements'));
const bodySchema = z.strictObject({ aggregates: listSchema, resource_provider_generation: integer });

export const AGGREGATE_ROUTES: readonly Route[] = [
  { method: 'GET', path: PATH, since: 1, handle: listAggregates },
  { method: 'PUT', path: PATH, since: 1, handle: setAggregates },
];

function listAggregates(request: ApiRequest, model: PlacementModel): Reply {
  const provider = providerIn(request, model);
  return { body: documentOf(model.aggregatesOf(provider), model.generationOf(provider), request.version) };
}

function setAggregates(request: ApiRequest, model: PlacementModel): Reply {
  const { body, version } = request;
  const provider = providerIn(request, model);
  const { aggregates, resource_provider_generation: generation } =
    version >= WITH_GENERATION
      ? parseBody(body, bodySchema)
      : { aggregates: parseBody(body, listSchema), resource_provider_generation: model.generationOf(provider) };
  requireGeneration(generation, provider, model, GENERATION_CHANGED);
  const [present, wanted] = [new Set(model.aggregatesOf(provider)), new Set(aggregates)];
  const change = {
    ...model.referAsIs(provider),
    addToGeneration: version >= WITH_GENERATION ? 1 : 0,
    addAggregates: aggregates.filter((each) => !present.has(each)),
    removeAggregates: [...present].filter((each) => !wanted.has(each)),
  };
  return { body: documentOf(aggregates, generation + 1, version), change: { providers: [change] } };
}

function documentOf(aggregates: readonly string[], generation: number, version: number): object {
  return { aggregates, ...since(WITH_GENERATION, version, { resource_provider_generation: generation }) };
}
