import { branchesOf, type DetailsDocument, priorityOf } from '@berth/contracts';
import {
  aggregatesOver,
  branchDocument,
  byName,
  byWorkload,
  covers,
  definitionBehind,
  type Fleet,
  instanceDocument,
  maxInstancesUnder,
  maxIoOpsUnder,
  type Provider,
  providerDocument,
  ratioOf,
  type Setting,
  type Tree,
  zoneOf,
} from '@berth/fleet';
import { Unknown } from './unknown.ts';

const MOST_INSTANCES = 1000;

type Limit = DetailsDocument['limits'][number];

/** Capabilities and ratios are those of the provider and all below it. The other limits are its host's. */
export function detailsOf(name: string, fleet: Fleet): DetailsDocument {
  const provider = fleet.provider(name);
  const tree = provider?.tree;
  if (!provider || !tree) throw new Unknown('provider', name);
  const branch = tree.providers.filter((each) => covers(provider, each));
  const instances = [...new Set(branch.flatMap((each) => [...each.instances]))].sort(byWorkload);
  return {
    provider:
      provider === tree.root
        ? providerDocument(tree, fleet)
        : { ...branchDocument(provider, tree, fleet), root: tree.name },
    capabilities: branch.flatMap(capabilitiesOf),
    limits: [...hostLimitsOf(tree, fleet), ...ratiosOf(branch, tree, fleet)],
    instances: instances.slice(0, MOST_INSTANCES).map((entity) => {
      const { instance, state, host, allocations } = instanceDocument(entity);
      const definition = definitionBehind(entity, fleet);
      const { workload } = entity;
      return {
        workload,
        instance,
        state,
        host,
        allocations,
        priority: priorityOf(definition),
        tenant: definition.tenant,
      };
    }),
    moreInstances: instances.length > MOST_INSTANCES ? instances.length - MOST_INSTANCES : undefined,
  };
}

function capabilitiesOf(provider: Provider): DetailsDocument['capabilities'] {
  const givers = [
    ...Array.from(provider.sources, ([source, given]) => ({ source: source ?? 'operator', given })),
    ...Array.from(provider.aggregates, ({ name, entity }) => ({
      source: `aggregate ${name}`,
      given: entity?.capabilities,
    })),
  ];
  const sources = new Map<string, string[]>();
  for (const { source, given = [] } of givers)
    for (const capability of given)
      sources.set(capability, [...(sources.get(capability) ?? []), source].sort());
  return [...sources]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([capability, sources]) => ({ provider: provider.name, capability, sources }));
}

function hostLimitsOf({ name, root, report }: Tree, { policy }: Fleet): Limit[] {
  const aggregates = [...root.aggregates].sort(byName);
  const zone = limitOf(name, 'zone', zoneOf(report, aggregates));
  if (report.shared) return zone;
  return [
    ...limitOf(name, 'maxInstances', maxInstancesUnder(aggregates, policy)),
    ...limitOf(name, 'maxIoOps', maxIoOpsUnder(aggregates, policy)),
    ...(policy.maxLoad === undefined
      ? []
      : limitOf(name, 'maxLoad', { value: policy.maxLoad, origin: 'policy' })),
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
  const inventories = new Map(branchesOf(report).map(({ provider, inventory }) => [provider, inventory]));
  return providers.flatMap((provider) => {
    const aggregates = aggregatesOver(provider, root).sort(byName);
    return Object.entries(inventories.get(provider.name) ?? {}).flatMap(([resourceClass, stock]) =>
      limitOf(provider.name, `${resourceClass} ratio`, ratioOf(resourceClass, stock, aggregates, policy)),
    );
  });
}

function limitOf(provider: string, name: string, setting: Setting<number | string> | undefined): Limit[] {
  if (!setting) return [];
  const { value, origin } = setting;
  return [
    { provider, name, value, origin: typeof origin === 'string' ? origin : `aggregate ${origin.name}` },
  ];
}
