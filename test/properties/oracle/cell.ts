import type {
  Allocations,
  Branch,
  Definition,
  FleetEntity,
  InstanceEntity,
  ProviderEntity,
  Stock,
} from '@berth/contracts';

/** A provider, with everything that the ledger says about it looked up. */
export interface Node {
  readonly name: string;
  readonly root: ProviderEntity;
  /** Its own name and the names of all above it. */
  readonly lineage: readonly string[];
  readonly stocks: Readonly<Record<string, Stock>>;
  readonly capabilities: readonly string[];
  readonly aggregates: readonly string[];
  readonly open: boolean;
}

export interface Resident {
  readonly definition: Definition;
  readonly host: string;
  readonly allocations: Allocations;
  readonly starting: boolean;
  readonly exclusive: boolean;
  /** It is the far end of a move. */
  readonly inbound?: boolean;
}

/** The ledger's entities, read as the contract describes them. It is read anew after every change. */
export class Cell {
  readonly #byType: Partial<Record<FleetEntity['type'], FleetEntity[]>> = {};
  readonly nodes: Node[];
  readonly residents: Resident[];
  readonly policy;

  constructor(entities: Iterable<FleetEntity>) {
    for (const entity of entities) this.#byType[entity.type] = [...this.all(entity.type), entity];
    this.policy = this.all('policy')[0]?.policy ?? {};
    this.nodes = this.all('provider').flatMap((root) => this.#nodesOf(root, root, []));
    this.residents = this.all('instance').flatMap((instance) => this.#endsOf(instance));
  }

  all<Type extends FleetEntity['type']>(type: Type) {
    return (this.#byType[type] ?? []) as Array<Extract<FleetEntity, { type: Type }>>;
  }

  /** The same cell, had these never been in the ledger. */
  without(entities: readonly FleetEntity[]): Cell {
    return new Cell(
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

  get hosts(): Node[] {
    return this.nodes.filter(({ name, root }) => name === root.provider && !root.shared);
  }

  node(name: string): Node | undefined {
    return this.nodes.find((node) => node.name === name);
  }

  treeOf({ root }: Node): Node[] {
    return this.nodes.filter((node) => node.root === root);
  }

  /** The host's tree, and every pool that shares an aggregate with a provider in it. */
  reachOf(host: Node): Node[] {
    const tree = this.treeOf(host);
    const joined = tree.flatMap(({ aggregates }) => aggregates);
    const serves = ({ root, aggregates }: Node) =>
      root.shared && aggregates.some((name) => joined.includes(name));
    return [...tree, ...this.nodes.filter(serves)];
  }

  conditionOf(name: string) {
    return this.all('condition').find(({ provider }) => provider === name);
  }

  /** What these aggregates say under one key. */
  metadata(aggregates: readonly string[], key: string): string[] {
    return this.all('aggregate')
      .filter(({ aggregate, metadata }) => aggregates.includes(aggregate) && key in metadata)
      .map(({ metadata }) => String(metadata[key]).trim());
  }

  domainOf(name: string, level: string): string | undefined {
    const node = this.node(name);
    if (!node) return undefined;
    if (level === 'host') return node.root.provider;
    const { aggregates = [] } = this.node(node.root.provider) ?? {};
    const [zone] = level === 'zone' ? this.metadata(aggregates, 'availability_zone') : [];
    return zone ?? node.root.topology?.[level];
  }

  used({ name }: Pick<Node, 'name'>, resourceClass: string): number {
    return sum(this.residents.map(({ allocations }) => allocations[name]?.[resourceClass] ?? 0));
  }

  ioOps({ name }: Pick<Node, 'name'>): number {
    const starting = this.residents.filter(({ host, starting }) => host === name && starting);
    return (this.conditionOf(name)?.ioOps ?? 0) + starting.length;
  }

  load({ name }: Node): number {
    return Math.max(0, ...Object.values(this.conditionOf(name)?.load ?? {}));
  }

  #nodesOf(root: ProviderEntity, branch: Branch, above: readonly string[]): Node[] {
    const name = branch.provider;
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
      lineage: [name, ...above],
      stocks: root.baremetal
        ? { [`CUSTOM_${root.baremetal.toUpperCase()}`]: { total: 1 } }
        : (branch.inventory ?? {}),
      capabilities: sources.flatMap(({ capabilities }) => capabilities),
      aggregates,
      open:
        status === 'enabled' &&
        !down &&
        setAsideAt === undefined &&
        (branch !== root || root.available !== false),
    };
    return [node, ...(branch.children ?? []).flatMap((child) => this.#nodesOf(root, child, node.lineage))];
  }

  /** What both ends of a move draw from one provider counts once. */
  #endsOf(instance: InstanceEntity): Resident[] {
    const { host, allocations, state, exclusive = false, move } = instance;
    const definition = this.definitionOf(instance);
    const source = { definition, host, allocations, starting: state === 'starting', exclusive };
    if (!move) return [source];
    const extra = Object.entries(move.allocations).map(([name, amounts]) => [
      name,
      Object.fromEntries(
        Object.entries(amounts).map(([kind, amount]) => [
          kind,
          Math.max(0, amount - (allocations[name]?.[kind] ?? 0)),
        ]),
      ),
    ]);
    const far = {
      host: move.host,
      allocations: Object.fromEntries(extra),
      exclusive: move.exclusive === true,
    };
    return [source, { ...far, definition, starting: true, inbound: true }];
  }
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
