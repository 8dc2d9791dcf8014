import { z } from 'zod';
import { findConsumer, ownerFields } from '../model/consumers.ts';
import { inventoriesOf, recordsOf } from '../model/inventories.ts';
import type { PlacementModel } from '../model/placement-model.ts';
import { STANDARD_CLASSES } from '../model/standard-names.ts';
import { badRequest, conflict, notFound } from '../protocol/errors.ts';
import type { ApiRequest, Reply, Route } from '../protocol/route.ts';
import { customName, parse, parseBody } from '../protocol/validation.ts';

/** From this microversion on a PUT creates a class, and before it a PUT renames one. */
const PUT_CREATES = 7;
const PATH = '/resource_classes';

const nameSchema = z.strictObject({ name: customName });

const ROUTES: readonly Route[] = [
  {
    method: 'GET',
    path: PATH,
    handle: (_, model) => ({ body: { resource_classes: model.classes().map(documentOf) } }),
  },
  { method: 'POST', path: PATH, handle: createClass },
  { method: 'GET', path: `${PATH}/:name`, handle: (request, model) => ({ body: documentOf(classIn(request, model)) }) },
  {
    method: 'PUT',
    path: `${PATH}/:name`,
    bodilessSince: PUT_CREATES,
    handle: (request, model) => (request.version >= PUT_CREATES ? ensureClass : renameClass)(request, model),
  },
  { method: 'DELETE', path: `${PATH}/:name`, handle: deleteClass },
];
export const RESOURCE_CLASS_ROUTES: readonly Route[] = ROUTES.map((route) => ({ ...route, since: 2 }));

function documentOf(name: string): object {
  return { name, links: [{ rel: 'self', href: `${PATH}/${name}` }] };
}

function classIn({ params: { name } }: ApiRequest, model: PlacementModel): string {
  if (!model.hasClass(name)) throw notFound(`No such resource class ${name}.`);
  return name;
}

function createClass({ body }: ApiRequest, model: PlacementModel): Reply {
  const { name } = parseBody(body, nameSchema);
  if (model.hasClass(name)) throw conflict(`Conflicting resource class already exists: ${name}`);
  return creating(name);
}

function ensureClass({ params: { name } }: ApiRequest, model: PlacementModel): Reply {
  parse({ name }, nameSchema, 'JSON does not validate');
  return model.hasClass(name) ? { location: `${PATH}/${name}` } : creating(name);
}

function creating(name: string): Reply {
  return { status: 201, location: `${PATH}/${name}`, change: { declare: [{ kind: 'class', name }] } };
}

/** The inventories and allocations follow, and keep their generations. */
function renameClass(request: ApiRequest, model: PlacementModel): Reply {
  const { name: to } = parseBody(request.body, nameSchema);
  const from = classIn(request, model);
  if (STANDARD_CLASSES.has(from)) throw badRequest(`Cannot update standard resource class ${from}`);
  if (to === from) return { body: documentOf(to) };
  if (model.hasClass(to)) throw conflict(`Resource class already exists: ${to}`);
  const renamed = <Value>(byClass: Readonly<Record<string, Value>>): Record<string, Value> =>
    Object.fromEntries(Object.entries(byClass).map(([name, value]) => [name === from ? to : name, value]));
  const providers = model.providers().filter(({ supplies }) => supplies.has(from));
  const users = new Set(providers.flatMap(({ instances }) => Array.from(instances, ({ workload }) => workload)));
  const consumers = [...users].flatMap((uuid) => findConsumer(uuid, model.fleet) ?? []);
  const change: Reply['change'] = {
    providers: providers.map((each) => ({
      ...model.referAsIs(each),
      inventory: recordsOf(renamed(inventoriesOf(each))),
    })),
    workloads: consumers.map((consumer) => ({
      workload: consumer.uuid,
      ifGeneration: consumer.generation,
      ...ownerFields(consumer),
      allocations: Object.fromEntries(
        Object.entries(consumer.allocations).map(([name, held]) => [name, renamed(held)]),
      ),
    })),
    declare: [{ kind: 'class', name: to }],
    undeclare: [{ kind: 'class', name: from }],
    adopt: true,
  };
  return { body: documentOf(to), change };
}

function deleteClass(request: ApiRequest, model: PlacementModel): Reply {
  const name = classIn(request, model);
  const heading = 'Error in delete resource class:';
  if (STANDARD_CLASSES.has(name)) throw badRequest(`${heading} Cannot delete standard resource class ${name}.`);
  if (model.usesClass(name))
    throw conflict(`${heading} Cannot delete resource class ${name}. Class is in use in inventory.`);
  return { change: { undeclare: [{ kind: 'class', name }] } };
}
