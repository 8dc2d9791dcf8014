import type { Provider } from '@berth/state';
import { z } from 'zod';
import type { PlacementModel } from '../model/placement-model.ts';
import { DISABLED_TRAIT, declarationOf, storedTraitsOf, traitFields, traitsOf } from '../model/traits.ts';
import { badRequest, conflict, notFound } from '../protocol/errors.ts';
import type { ApiRequest, Reply, Route } from '../protocol/route.ts';
import { customName, integer, parseBody, parseQuery } from '../protocol/validation.ts';
import { GENERATION_CHANGED, PROVIDER_PATH, providerIn, requireGeneration } from './providers.ts';

const listSchema = z.strictObject({ name: z.string(), associated: z.string() }).partial();
const setSchema = z.strictObject({
  traits: z.array(z.string().min(1).max(255)),
  resource_provider_generation: integer,
});

const ROUTES: readonly Route[] = [
  { method: 'GET', path: '/traits', handle: listTraits },
  { method: 'GET', path: '/traits/:name', handle: showTrait },
  { method: 'PUT', path: '/traits/:name', bodilessSince: 0, handle: createTrait },
  { method: 'DELETE', path: '/traits/:name', handle: deleteTrait },
  { method: 'GET', path: `${PROVIDER_PATH}/traits`, handle: listProviderTraits },
  { method: 'PUT', path: `${PROVIDER_PATH}/traits`, handle: setProviderTraits },
  {
    method: 'DELETE',
    path: `${PROVIDER_PATH}/traits`,
    handle: (request, model) => ({ change: changeOfTraits(providerIn(request, model), new Set(), model) }),
  },
];
export const TRAIT_ROUTES: readonly Route[] = ROUTES.map((route) => ({ ...route, since: 6 }));

function listTraits({ query }: ApiRequest, model: PlacementModel): Reply {
  const { name, associated } = parseQuery(query, listSchema);
  const [, operator, operand = ''] = /^(.*?):(.*)$/s.exec(name ?? ':') ?? [];
  if (operator === undefined)
    throw badRequest(
      'Badly formatted name parameter. Expected name query string parameter in form: ' +
        `?name=[in|startswith]:[name1,name2|prefix]. Got: "${name}"`,
    );
  if (associated !== undefined && !/^(true|false)$/i.test(associated))
    throw badRequest('The query parameter "associated" only accepts "true" or "false"');
  // Every compute node asks for its own traits by name, which must not take a scan.
  const named =
    operator === 'in'
      ? [...new Set(operand.split(','))].filter((trait) => model.hasTrait(trait))
      : model.traits().filter((trait) => operator !== 'startswith' || trait.startsWith(operand));
  const inUse = associated === undefined ? undefined : model.traitsInUse();
  const wantsUsed = associated?.toLowerCase() === 'true';
  return { body: { traits: named.filter((trait) => !inUse || inUse.has(trait) === wantsUsed) } };
}

function showTrait({ params: { name } }: ApiRequest, model: PlacementModel): Reply {
  if (!model.hasTrait(name)) throw notFound(`No such trait(s): ${name}.`);
  return { isDated: true };
}

function createTrait({ params: { name } }: ApiRequest, model: PlacementModel): Reply {
  if (!customName.safeParse(name).success)
    throw badRequest(
      'The trait is invalid. A valid trait must be no longer than 255 characters, start with the prefix "CUSTOM_" ' +
        'and use following characters: "A"-"Z", "0"-"9" and "_"',
    );
  const reply: Reply = { location: `/traits/${name}`, isDated: true };
  return model.hasTrait(name) ? reply : { ...reply, status: 201, change: { declare: [declarationOf(name)] } };
}

function deleteTrait(request: ApiRequest, model: PlacementModel): Reply {
  const { name } = request.params;
  showTrait(request, model);
  if (!name.startsWith('CUSTOM_')) throw badRequest(`Cannot delete standard trait ${name}.`);
  if (model.usesTrait(name)) throw conflict(`The trait ${name} is in use by a resource provider.`);
  return { change: { undeclare: [declarationOf(name)] } };
}

function listProviderTraits(request: ApiRequest, model: PlacementModel): Reply {
  const provider = providerIn(request, model);
  return { body: { traits: traitsOf(provider), resource_provider_generation: model.generationOf(provider) } };
}

function setProviderTraits(request: ApiRequest, model: PlacementModel): Reply {
  const { traits, resource_provider_generation: generation } = parseBody(request.body, setSchema);
  const provider = providerIn(request, model);
  requireGeneration(generation, provider, model, GENERATION_CHANGED);
  const wanted = new Set(traits);
  const unknown = [...wanted].filter((trait) => !model.hasTrait(trait));
  if (unknown.length > 0) throw badRequest(`No such trait ${unknown.join(', ')}`);
  const change = changeOfTraits(provider, wanted, model);
  return { change, body: { traits: [...wanted], resource_provider_generation: generation + (change ? 1 : 0) } };
}

/** The generation stays if the traits do. */
function changeOfTraits(provider: Provider, wanted: ReadonlySet<string>, model: PlacementModel): Reply['change'] {
  const stored = storedTraitsOf(provider);
  const { capabilities, shared, disabled } = traitFields(wanted, provider.tree?.providers.length ?? 0);
  const turnsShared = shared !== Boolean(provider.report?.shared);
  if (!turnsShared && stored.size === wanted.size && [...wanted].every((trait) => stored.has(trait))) return undefined;
  const change = {
    ...model.referAsIs(provider),
    addToGeneration: 1,
    capabilities,
    ...(turnsShared && { shared }),
    ...(disabled !== stored.has(DISABLED_TRAIT) && { disabled }),
  };
  return { providers: [change] };
}
