// The oracle restates Berth's rules from the documentation, simply and without caches, so that property tests can
// compare the real implementation with it.
import type { Allocations, Definition, InventoryRecord, ProviderNode } from '@berth/api';
import type { FleetEntity, InstanceEntity, ProviderEntity } from '@berth/state';

/** A provider, joined with everything that the ledger says about it. */
export interface ModelProvider {
  readonly name: string;
  readonly root: ProviderEntity;
  /** The provider's own name and the names of its ancestors. */
  readonly ancestry: readonly string[];
  readonly inventory: Readonly<Record<string, InventoryRecord>>;
  readonly capabilities: readonly string[];
  readonly aggregates: readonly string[];
  readonly isAvailable: boolean;
}

export interface Occupant {
  readonly reserved?: true;
  readonly definition: Definition;
  readonly host: string;
  readonly allocations: Allocations;
  readonly starting: boolean;
  readonly exclusive: boolean;
  /** True for the destination of a move. */
  readonly inbound?: boolean;
  readonly leftBehind?: boolean;
}

/** The oracle's model of a cell, built from the ledger's entities as documented. It is rebuilt after every change. */
export class CellModel {
  readonly #byType: Partial<Record<FleetEntity['type'], FleetEntity[]>> = {};
  readonly nodes: ModelProvider[];
  readonly occupants: Occupant[];
  /** Allocations that are no further instance on any host: shares of waits, and what a move within a host adds. */
  readonly held: Allocations[];
  readonly policy;

  constructor(entities: Iterable<FleetEntity>) {
    for (const entity of entities) this.#byType[entity.type] = [...this.all(entity.type), entity];
    this.policy = this.all('policy')[0]?.policy ?? {};
    this.nodes = this.all('provider').flatMap((root) => this.#nodesOf(root, root, []));
    const ends = this.all('instance').map((instance) => this.#occupantsOf(instance));
    const isHandover = ([source, destination]: Occupant[]) => source?.host === destination?.host;
    this.occupants = ends.flatMap((each) => (isHandover(each) ? each.slice(0, 1) : each));
    this.held = [
      ...this.all('wait').flatMap(({ shares }) => shares?.allocations ?? []),
      ...ends.filter(isHandover).map(([, destination]) => destination?.allocations ?? {}),
    ];
  }

  all<Type extends FleetEntity['type']>(type: Type) {
    return (this.#byType[type] ?? []) as Array<Extract<FleetEntity, { type: Type }>>;
  }

  /** A copy of the model without these entities. */
  without(entities: readonly FleetEntity[]): CellModel {
    return new CellModel(
      Object.values(this.#byType)
        .flat()
        .filter((entity) => !entities.includes(entity)),
    );
  }

  workloadOf({ workload }: { readonly workload: string }) {
    return this.all('workload').find((each) => each.workload === workload);
  }

  definitionOf(subject: { readonly workload: string }): Definition {
    return this.workloadOf(subject)?.definition ?? {};
  }

  get hosts(): ModelProvider[] {
    return this.nodes.filter(({ name, root }) => name === root.provider && !root.shared);
  }

  node(name: string): ModelProvider | undefined {
    return this.nodes.find((node) => node.name === name);
  }

  treeOf({ root }: ModelProvider): ModelProvider[] {
    return this.nodes.filter((node) => node.root === root);
  }

  /** The host's tree, and every pool that shares an aggregate with a provider in it. */
  reachableProviders(host: ModelProvider): ModelProvider[] {
    const tree = this.treeOf(host);
    const joined = tree.flatMap(({ aggregates }) => aggregates);
    const serves = ({ root, aggregates }: ModelProvider) =>
      root.shared && aggregates.some((name) => joined.includes(name));
    return [...tree, ...this.nodes.filter(serves)];
  }

  #loadRecordOf(name: string) {
    return this.all('load').find(({ provider }) => provider === name);
  }

  conditionOf(name: string) {
    return this.all('condition').find(({ provider }) => provider === name);
  }

  /** The values of one metadata key in these aggregates. */
  metadata(aggregates: readonly string[], key: string): string[] {
    return this.all('aggregate')
      .filter(({ aggregate, metadata }) => aggregates.includes(aggregate) && key in metadata)
      .map(({ metadata }) => String(metadata[key]).trim());
  }

  /** A domain is its own name together with the names at all wider levels. */
  domainOf(name: string, level: string): string | undefined {
    const own = this.domainNameOf(name, level);
    const levels = this.policy.topologyLevels ?? ['rack', 'zone'];
    if (own === undefined || level === 'host' || !levels.includes(level)) return own;
    return JSON.stringify(levels.slice(levels.indexOf(level)).map((each) => this.domainNameOf(name, each)));
  }

  domainNameOf(name: string, level: string): string | undefined {
    const node = this.node(name);
    if (!node) return undefined;
    if (level === 'host') return node.root.provider;
    const { aggregates = [] } = this.node(node.root.provider) ?? {};
    const [zone] = level === 'zone' ? this.metadata(aggregates, 'availability_zone') : [];
    return zone ?? node.root.topology?.[level];
  }

  used({ name }: Pick<ModelProvider, 'name'>, resourceClass: string): number {
    const all = [...this.occupants.map(({ allocations }) => allocations), ...this.held];
    return sum(all.map((allocations) => allocations[name]?.[resourceClass] ?? 0));
  }

  ioOps({ name }: Pick<ModelProvider, 'name'>): number {
    const starting = this.occupants.filter(({ host, starting }) => host === name && starting);
    const handovers = this.all('instance').filter(({ host, move }) => host === name && move?.host === name);
    return (this.#loadRecordOf(name)?.ioOps ?? 0) + starting.length + handovers.length;
  }

  load({ name }: ModelProvider): number {
    const { cpu = 0, memory = 0 } = this.#loadRecordOf(name) ?? {};
    return Math.max(cpu, memory);
  }

  #nodesOf(root: ProviderEntity, reported: ProviderNode, above: readonly string[]): ModelProvider[] {
    const name = reported.provider;
    const aggregates = this.all('membership')
      .filter(({ provider }) => provider === name)
      .map(({ aggregate }) => aggregate);
    const sources = [
      ...this.all('capabilities').filter(({ provider }) => provider === name),
      ...this.all('aggregate').filter(({ aggregate }) => aggregates.includes(aggregate)),
    ];
    const { status = 'enabled', down, setAsideAt } = this.conditionOf(name) ?? {};
    const node = {
      name,
      root,
      ancestry: [name, ...above],
      inventory: root.baremetal
        ? { [`CUSTOM_${root.baremetal.toUpperCase()}`]: { total: 1 } }
        : (reported.inventory ?? {}),
      capabilities: sources.flatMap(({ capabilities }) => capabilities),
      aggregates,
      isAvailable:
        status === 'enabled' && !down && setAsideAt === undefined && (reported !== root || root.available !== false),
    };
    const retired = reported === root ? (root.retired ?? []).map((provider) => ({ provider })) : [];
    return [
      node,
      ...[...(reported.children ?? []), ...retired].flatMap((child) => this.#nodesOf(root, child, node.ancestry)),
    ];
  }

  /** An amount that both ends of a move allocate from the same provider counts once. */
  #occupantsOf(instance: InstanceEntity): Occupant[] {
    const { host, allocations, state, exclusive = false, move } = instance;
    const definition = this.definitionOf(instance);
    const source = {
      leftBehind: instance.leftBehind && !move,
      definition,
      host,
      allocations,
      starting: state === 'starting',
      exclusive,
    };
    if (!move) return [source];
    const extra = Object.entries(move.allocations).map(([name, amounts]) => [
      name,
      Object.fromEntries(
        Object.entries(amounts).map(([resourceClass, amount]) => [
          resourceClass,
          Math.max(0, amount - (allocations[name]?.[resourceClass] ?? 0)),
        ]),
      ),
    ]);
    const destination = {
      host: move.host,
      allocations: Object.fromEntries(extra),
      exclusive: move.exclusive === true,
    };
    return [source, { ...destination, definition, starting: true, inbound: true }];
  }
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
