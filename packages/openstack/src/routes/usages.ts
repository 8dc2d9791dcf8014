import type { Definition } from '@berth/api';
import { groupBy } from '@berth/base';
import { allocationEntries, definitionOfInstance, type InstanceEntity, totalsByClass } from '@berth/state';
import { z } from 'zod';
import { isConsumer, ownerOf, UNKNOWN_TYPE } from '../model/consumers.ts';
import type { PlacementModel } from '../model/placement-model.ts';
import type { ApiRequest, Reply, Route } from '../protocol/route.ts';
import { externalId, parseQuery } from '../protocol/validation.ts';
import { byVersion, since } from '../protocol/versions.ts';
import { PROVIDER_PATH, providerIn } from './providers.ts';

const BY_TYPE = 38;
const ALL_TYPES = 'all';

const querySchema = byVersion((version) =>
  z.strictObject({
    project_id: externalId,
    user_id: externalId.optional(),
    ...since(BY_TYPE, version, { consumer_type: externalId.regex(/^([A-Z0-9_]+|all|unknown)$/).optional() }),
  }),
);

export const USAGE_ROUTES: readonly Route[] = [
  { method: 'GET', path: `${PROVIDER_PATH}/usages`, handle: providerUsages },
  { method: 'GET', path: '/usages', since: 9, handle: projectUsages },
];

/** It includes what Berth's own instances use. */
function providerUsages(request: ApiRequest, model: PlacementModel): Reply {
  const provider = providerIn(request, model);
  const usages = Array.from(provider.supplies.keys(), (name) => [name, provider.used.get(name) ?? 0]);
  return { body: { resource_provider_generation: model.generationOf(provider), usages: Object.fromEntries(usages) } };
}

function projectUsages({ query, version }: ApiRequest, { fleet }: PlacementModel): Reply {
  const { project_id, user_id, consumer_type } = parseQuery(query, querySchema(version));
  const typeOf = (definition: Definition): string =>
    consumer_type === ALL_TYPES ? ALL_TYPES : (ownerOf(definition).type ?? UNKNOWN_TYPE);
  const instances = fleet.instancesWhere((definition) => {
    if (!isConsumer(definition)) return false;
    const [{ project, user }, type] = [ownerOf(definition), typeOf(definition)];
    return project === project_id && user === (user_id ?? user) && type === (consumer_type ?? type);
  });
  if (version < BY_TYPE) return { body: { usages: totalsOf(instances) } };
  const usages = Array.from(
    groupBy(instances, (instance) => typeOf(definitionOfInstance(instance, fleet))),
    ([type, own]) => [type, { ...totalsOf(own), consumer_count: new Set(own.map(({ workload }) => workload)).size }],
  );
  return { body: { usages: Object.fromEntries(usages) } };
}

function totalsOf(instances: readonly InstanceEntity[]): Record<string, number> {
  return totalsByClass(instances.flatMap(({ allocations }) => allocationEntries(allocations)));
}
