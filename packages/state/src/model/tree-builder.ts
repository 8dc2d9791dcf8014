import { baremetalClass, domainPathsOf, type Inventory, type Policy, type ProviderNode } from '@berth/api';
import { getOrInsert } from '@berth/base';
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
import type { Tree } from './tree.ts';
import { TreeUsage } from './tree-usage.ts';

const NUMA_NODE = 'hw:numa:node';
const NOTHING: readonly never[] = [];
const EMPTY = {};
const MAX_SHARED = 16_384;

type Location = Pick<Tree, 'topology' | 'domains'>;

/**
 * Builds trees under one policy. Hosts with the same inventory, topology or aggregates share what is derived from it, so use a new
 * builder when an aggregate's rules change.
 */
export class TreeBuilder {
  readonly #policy: Policy;
  readonly #find: (name: string) => Provider;
  readonly #supplies = new SharedResults<ReadonlyMap<string, Supply>>();
  readonly #names = new SharedResults<ReadonlySet<string>>();
  readonly #locations = new SharedResults<Location>();

  constructor(policy: Policy, find: (name: string) => Provider) {
    this.#policy = policy;
    this.#find = find;
  }

  /** Also sets the derived fields of each provider in the tree. */
  build(root: Provider, report: ProviderEntity): Tree {
    const { aggregates } = root;
    const isAlone = !report.children && !report.retired;
    if (isAlone) this.#attach(root, report, undefined, root);
    const providers = isAlone ? [root] : this.#providersOf(root, report);
    const { topology, domains } = this.#locationOf(report, aggregates);
    const tree: Tree = {
      name: root.name,
      root,
      report,
      providers,
      numaNodes: assignNumaNodes(providers),
      usage:
        providers.length > 1 || report.formerProviders ? new TreeUsage(providers, report.formerProviders) : undefined,
      pools: report.shared ? NOTHING : reachablePools(providers, report),
      topology,
      domains,
      aggregates: this.#namesOf(root),
      maxInstances: effectiveMaxInstances(aggregates, this.#policy)?.value,
      maxIoOps: effectiveMaxIoOps(aggregates, this.#policy)?.value,
      tenants: tenantsOf(aggregates),
      isolatedBy: aggregates.some(isIsolated) ? aggregates.filter(isIsolated).map(({ name }) => name) : NOTHING,
    };
    for (const provider of providers) provider.tree = tree;
    return tree;
  }

  #providersOf(root: Provider, report: ProviderEntity): Provider[] {
    const providers: Provider[] = [];
    const visit = (node: ProviderNode, parent?: Provider): void => {
      const provider = this.#find(node.provider);
      this.#attach(provider, node, parent, root);
      providers.push(provider);
      for (const child of node.children ?? []) visit(child, provider);
    };
    visit(report);
    for (const name of report.retired ?? []) visit({ provider: name }, root);
    // Copied to save memory: V8 gives an array that was pushed to 16 spare slots.
    return [...providers];
  }

  #attach(provider: Provider, { inventory = EMPTY }: ProviderNode, parent: Provider | undefined, root: Provider): void {
    const baremetal = root.report?.baremetal;
    provider.parent = parent;
    provider.supplies = baremetal
      ? new Map([[baremetalClass(baremetal), supplyOf({ total: 1 }, 1, true)]])
      : this.#suppliesOf(inventory, aggregatesAffecting(provider, root));
  }

  #suppliesOf(inventory: Inventory, aggregates: readonly Aggregate[]): ReadonlyMap<string, Supply> {
    let variant = '';
    for (const { name, rules } of aggregates) if (rules.ratios.size > 0) variant += `${name}\n`;
    return this.#supplies.of(inventory, variant, () => {
      const supplies = new Map<string, Supply>();
      for (const [resourceClass, stock] of Object.entries(inventory)) {
        const ratio = effectiveRatio(resourceClass, stock, aggregates, this.#policy).value;
        supplies.set(resourceClass, supplyOf(stock, ratio, this.#policy.limitCapacity));
      }
      return supplies;
    });
  }

  #namesOf({ aggregates, tree }: Provider): ReadonlySet<string> {
    const former = tree?.aggregates;
    if (former?.size === aggregates.length && aggregates.every(({ name }) => former.has(name))) return former;
    let variant = '';
    for (const { name } of aggregates) variant += `${name}\n`;
    return this.#names.of(aggregates[0] ?? EMPTY, variant, () => new Set(aggregates.map(({ name }) => name)));
  }

  #locationOf(report: ProviderEntity, aggregates: readonly Aggregate[]): Location {
    const zone = effectiveZone(report, aggregates)?.value;
    return this.#locations.of(report.topology ?? EMPTY, zone ?? '', () => {
      const topology = new Map(Object.entries(report.topology ?? {}));
      if (zone !== undefined) topology.set('zone', zone);
      return { topology, domains: domainPathsOf(topology, this.#policy.topologyLevels) };
    });
  }
}

/** The recent results of a function of an object, which is compared by identity, and a text. */
class SharedResults<Result extends object> {
  readonly #results = new Map<object, Map<string, Result>>();
  #size = 0;

  of(source: object, variant: string, compute: () => Result): Result {
    const known = this.#results.get(source)?.get(variant);
    if (known) return known;
    if (this.#size++ % MAX_SHARED === 0) this.#results.clear();
    const result = compute();
    getOrInsert(this.#results, source, () => new Map()).set(variant, result);
    return result;
  }
}

/** Sets each provider's `numaNode`, and returns the nodes. */
function assignNumaNodes(providers: readonly Provider[]): readonly Provider[] {
  const marked = providers.filter((provider) => provider.parent && provider.hasCapability(NUMA_NODE));
  const nodes: readonly Provider[] = marked.length > 1 ? marked : NOTHING;
  for (const provider of providers) provider.numaNode = nodes.includes(provider) ? provider : provider.parent?.numaNode;
  return nodes;
}

function reachablePools(providers: readonly Provider[], { unreachablePools }: ProviderEntity): readonly Provider[] {
  let pools: Set<Provider> | undefined;
  for (const { aggregates } of providers)
    for (const aggregate of aggregates)
      if (aggregate.pools.size > 0) pools = new Set([...(pools ?? []), ...aggregate.pools]);
  return pools ? [...pools].filter(({ name }) => !unreachablePools?.includes(name)).sort(byName) : NOTHING;
}

function tenantsOf(aggregates: readonly Aggregate[]): ReadonlySet<string> | undefined {
  let tenants: ReadonlySet<string> | undefined;
  for (const { rules } of aggregates)
    if (rules.tenants) tenants = tenants ? new Set([...tenants, ...rules.tenants]) : rules.tenants;
  return tenants;
}

function isIsolated({ rules }: Aggregate): boolean {
  return rules.isolated === true;
}
