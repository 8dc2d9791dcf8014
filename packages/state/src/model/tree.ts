import { baremetalClass, domainPathsOf, type Inventory, type Policy, type ProviderNode } from '@berth/api';
import type { ProviderEntity } from '../formats/entities.ts';
import type { Aggregate } from './aggregate.ts';
import {
  aggregatesAffecting,
  effectiveMaxInstances,
  effectiveMaxIoOps,
  effectiveRatio,
  effectiveZone,
} from './effective-settings.ts';
import { byName, type Provider } from './provider.ts';
import { type Supply, supplyOf } from './supply.ts';
import { TreeUsage } from './tree-usage.ts';

const NUMA_NODE = 'hw:numa:node';
const NO_NODES: readonly Provider[] = [];

/** A root provider and its descendants, with the settings that it gets from its aggregates and the policy. */
export interface Tree {
  readonly name: string;
  readonly root: Provider;
  readonly report: ProviderEntity;
  /** Parents come before their children. */
  readonly providers: readonly Provider[];
  /** Its children with the capability `hw:numa:node`, if there are several. */
  readonly numaNodes: readonly Provider[];
  /** Undefined for a root that has nothing but its own allocations to count. */
  readonly usage: TreeUsage | undefined;
  /** The shared pools that it can reach, sorted by name. */
  readonly pools: readonly Provider[];
  /** By level: the name of its domain, which other domains of that level may have too. */
  readonly topology: ReadonlyMap<string, string>;
  /** By level: the whole path of its domain, such as `a/r1`, which identifies the domain. */
  readonly domains: ReadonlyMap<string, string>;
  readonly aggregates: ReadonlySet<string>;
  readonly maxInstances: number | undefined;
  readonly maxIoOps: number | undefined;
  /** The tenants that may use it, or undefined if all may. */
  readonly tenants: ReadonlySet<string> | undefined;
  readonly isolatedBy: readonly string[];
}

/** A tree that is not a shared pool. */
export type Host = Tree;

/** Builds a root's tree, and sets the derived fields of each provider in it. */
export function buildTree(
  root: Provider,
  report: ProviderEntity,
  policy: Policy,
  find: (name: string) => Provider,
): Tree {
  const providers: Provider[] = [];
  const visit = (node: ProviderNode, parent?: Provider): void => {
    const provider = find(node.provider);
    provider.parent = parent;
    provider.capabilities = capabilitiesOf(provider);
    provider.supplies = report.baremetal
      ? new Map([[baremetalClass(report.baremetal), supplyOf({ total: 1 }, 1, true)]])
      : suppliesOf(node.inventory ?? {}, aggregatesAffecting(provider, root), policy);
    providers.push(provider);
    for (const child of node.children ?? []) visit(child, provider);
  };
  visit(report);
  for (const name of report.retired ?? []) visit({ provider: name }, root);

  const aggregates = [...root.aggregates].sort(byName);
  const tenantLists = aggregates.flatMap(({ rules }) => (rules.tenants ? [...rules.tenants] : []));
  const topology = topologyOf(report, aggregates);
  const tree: Tree = {
    name: root.name,
    root,
    report,
    // Copied to save memory: V8 gives an array that was pushed to 16 spare slots.
    providers: [...providers],
    numaNodes: assignNumaNodes(providers),
    usage:
      providers.length > 1 || report.formerProviders ? new TreeUsage(providers, report.formerProviders) : undefined,
    pools: report.shared ? [] : reachablePools(providers, report),
    topology,
    domains: domainPathsOf(topology, policy.topologyLevels),
    aggregates: new Set(aggregates.map(({ name }) => name)),
    maxInstances: effectiveMaxInstances(aggregates, policy)?.value,
    maxIoOps: effectiveMaxIoOps(aggregates, policy)?.value,
    tenants: tenantLists.length > 0 ? new Set(tenantLists) : undefined,
    isolatedBy: aggregates.filter(({ rules }) => rules.isolated).map(({ name }) => name),
  };
  for (const provider of providers) provider.tree = tree;
  return tree;
}

/** Sets each provider's `numaNode`, and returns the nodes. */
function assignNumaNodes(providers: readonly Provider[]): readonly Provider[] {
  const marked = providers.filter(({ parent, capabilities }) => parent && capabilities.has(NUMA_NODE));
  const nodes = marked.length > 1 ? marked : NO_NODES;
  for (const provider of providers) provider.numaNode = nodes.includes(provider) ? provider : provider.parent?.numaNode;
  return nodes;
}

function capabilitiesOf({ capabilitiesBySource, aggregates }: Provider): Set<string> {
  const attached = [...aggregates].flatMap(({ entity }) => entity?.capabilities ?? []);
  const capabilities = new Set<string>();
  for (const capability of [...capabilitiesBySource.values(), attached].flat()) {
    capabilities.add(capability);
    for (let colon = capability.indexOf(':'); colon >= 0; colon = capability.indexOf(':', colon + 1)) {
      capabilities.add(`${capability.slice(0, colon)}:*`);
    }
  }
  return capabilities;
}

function suppliesOf(inventory: Inventory, aggregates: readonly Aggregate[], policy: Policy): Map<string, Supply> {
  const supplies = new Map<string, Supply>();
  for (const [resourceClass, stock] of Object.entries(inventory)) {
    const ratio = effectiveRatio(resourceClass, stock, aggregates, policy).value;
    supplies.set(resourceClass, supplyOf(stock, ratio, policy.limitCapacity));
  }
  return supplies;
}

function reachablePools(providers: readonly Provider[], { unreachablePools }: ProviderEntity): Provider[] {
  const pools = providers.flatMap(({ aggregates }) => [...aggregates].flatMap((aggregate) => [...aggregate.pools]));
  return [...new Set(pools)].filter(({ name }) => !unreachablePools?.includes(name)).sort(byName);
}

function topologyOf(report: ProviderEntity, aggregates: readonly Aggregate[]): Map<string, string> {
  const topology = new Map(Object.entries(report.topology ?? {}));
  const zone = effectiveZone(report, aggregates);
  if (zone) topology.set('zone', zone.value);
  return topology;
}

export function ioOpsOf({ root }: Host): number {
  return (root.condition.ioOps ?? 0) + root.starting;
}

/** The higher of the CPU load and the memory load. */
export function loadOf({ cpu = 0, memory = 0 }: { cpu?: number; memory?: number } = {}): number {
  return Math.max(cpu, memory);
}

export function isInUse({ root, providers }: Tree): boolean {
  return root.occupants > 0 || providers.some(({ used }) => used.size > 0);
}

export function isOverCapacity(tree: Tree): boolean {
  return overloadOf(tree, { limitCapacity: true }) > 0;
}

/** The sum of all amounts above a capacity or the instance limit. It mixes units, so it is only good for comparing. */
export function overloadOf(
  { root, providers, maxInstances = Number.POSITIVE_INFINITY }: Tree,
  { limitCapacity }: Pick<Policy, 'limitCapacity'>,
): number {
  let overload = Math.max(0, root.occupants - maxInstances);
  for (const { counted, supplies } of limitCapacity ? providers : []) {
    for (const [resourceClass, amount] of counted)
      overload += Math.max(0, amount - (supplies.get(resourceClass)?.capacity ?? 0));
  }
  return overload;
}

/** Every provider that an instance on the host may allocate from. */
export function reachableProviders({ providers, pools }: Host): readonly Provider[] {
  return pools.length === 0 ? providers : [...providers, ...pools];
}
