import { type DetailsDocument, flattenTree, priorityOf } from '@berth/api';
import type { Steps } from '@berth/base';
import {
  aggregatesAffecting,
  byName,
  byWorkload,
  definitionOfInstance,
  type EffectiveSetting,
  effectiveMaxInstances,
  effectiveMaxIoOps,
  effectiveRatio,
  effectiveZone,
  type Fleet,
  instanceDocument,
  isAncestorOrSelf,
  type Provider,
  providerDocument,
  providerNodeDocument,
  reporterOf,
  type Tree,
  workloadNameOf,
} from '@berth/state';
import { NotFound } from '../http/http-error.ts';
import { firstInOrder } from '../http/pagination.ts';

const MAX_INSTANCES = 1000;

type Limit = DetailsDocument['limits'][number];

/** Capabilities and allocation ratios are those of the provider and its descendants. Other limits are its host's. */
export function* providerDetailsOf(name: string, fleet: Fleet): Steps<DetailsDocument> {
  const provider = fleet.provider(name);
  const tree = provider?.tree;
  if (!provider || !tree) throw new NotFound('provider', name);
  const subtree = tree.providers.filter((each) => isAncestorOrSelf(provider, each));
  // A pool has no children, and may have a million instances.
  const instances = subtree.length === 1 ? provider.instances : new Set(subtree.flatMap((each) => [...each.instances]));
  const { first, hasMore } = yield* firstInOrder({ items: instances }, MAX_INSTANCES, byWorkload);
  return {
    provider:
      provider === tree.root
        ? providerDocument(tree, fleet)
        : { ...providerNodeDocument(provider, tree, fleet), root: tree.name },
    capabilities: subtree.flatMap(capabilitiesOf),
    limits: [...hostLimitsOf(tree, fleet), ...ratiosOf(subtree, tree, fleet)],
    instances: first.map((entity) => {
      const { instance, state, host, allocations } = instanceDocument(entity);
      const definition = definitionOfInstance(entity, fleet);
      const priority = priorityOf(definition);
      const { workload, startsAfter } = entity;
      return {
        workload: workloadNameOf(workload),
        instance,
        state,
        host,
        allocations,
        startsAfter,
        priority,
        tenant: definition.tenant,
      };
    }),
    reporter: reporterOf(tree.report),
    moreInstances: hasMore ? instances.size - MAX_INSTANCES : undefined,
  };
}

function capabilitiesOf(provider: Provider): DetailsDocument['capabilities'] {
  const sources = new Map<string, string[]>();
  const addSource = (source: string, capabilities: Iterable<string> = []): void => {
    for (const capability of capabilities) sources.set(capability, [...(sources.get(capability) ?? []), source].sort());
  };
  for (const [source, capabilities] of provider.capabilitiesBySource) addSource(source ?? 'operator', capabilities);
  for (const { name, entity } of provider.aggregates) addSource(`aggregate ${name}`, entity?.capabilities);
  return [...sources]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([capability, sources]) => ({ provider: provider.name, capability, sources }));
}

function hostLimitsOf({ name, root, report }: Tree, { policy }: Fleet): Limit[] {
  const aggregates = [...root.aggregates].sort(byName);
  const zone = limitOf(name, 'zone', effectiveZone(report, aggregates));
  if (report.shared) return zone;
  return [
    ...limitOf(name, 'maxInstances', effectiveMaxInstances(aggregates, policy)),
    ...limitOf(name, 'maxIoOps', effectiveMaxIoOps(aggregates, policy)),
    ...(policy.maxLoad === undefined ? [] : limitOf(name, 'maxLoad', { value: policy.maxLoad, origin: 'policy' })),
    ...zone,
    ...aggregates.flatMap((origin) => {
      const { tenants, isolated } = origin.rules;
      return [
        ...limitOf(name, 'tenants', tenants && { value: [...tenants].join(', '), origin }),
        ...(isolated ? limitOf(name, 'isolated', { value: 'true', origin }) : []),
      ];
    }),
  ];
}

function ratiosOf(providers: readonly Provider[], { root, report }: Tree, { policy }: Fleet): Limit[] {
  const inventories = new Map(flattenTree(report).map(({ provider, inventory }) => [provider, inventory]));
  return providers.flatMap((provider) => {
    const aggregates = aggregatesAffecting(provider, root).toSorted(byName);
    return Object.entries(inventories.get(provider.name) ?? {}).flatMap(([resourceClass, record]) =>
      limitOf(provider.name, `${resourceClass} ratio`, effectiveRatio(resourceClass, record, aggregates, policy)),
    );
  });
}

function limitOf(provider: string, name: string, setting: EffectiveSetting<number | string> | undefined): Limit[] {
  if (!setting) return [];
  const { value, origin } = setting;
  return [{ provider, name, value, origin: typeof origin === 'string' ? origin : `aggregate ${origin.name}` }];
}
