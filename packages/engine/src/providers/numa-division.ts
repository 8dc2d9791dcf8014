import { sumOf } from '@berth/base';
import {
  type ClassAmount,
  canShare,
  type Demand,
  divideAmongNodes,
  freeCapacity,
  largestShareOn,
  maxAllocation,
  type NodeRoom,
  nodeSets,
  numaNodesOf,
  type Pick,
  type Provider,
  shareOf,
} from '@berth/state';
import type { ProviderProblem } from './backtracking-search.ts';
import { amountOf } from './demands.ts';

/** Nodes whose room differs by less than this share of a request keep their order, which keeps neighbours together. */
const ROOM_RESOLUTION = 1 / 16;

type Problem = Omit<ProviderProblem, 'policy' | 'mix'>;
type ProviderQuery = Omit<Problem, 'units'>;

/** The classes of `resources` that the NUMA nodes among some providers supply together, once the rest is picked. */
export class NumaDivision {
  /** By demand: the units that are left to pick. */
  readonly otherUnits: readonly number[];
  readonly #problem: Problem;
  readonly #nodes: readonly Provider[];
  readonly #demands: ReadonlyMap<string, Demand>;

  /** Undefined unless several nodes have enough of some class between them. */
  static of(problem: Problem): NumaDivision | undefined {
    const { providers, needs, units } = problem;
    if (!providers[0]?.tree?.numaNodes.length) return undefined;
    const nodes = providers.filter((provider) => provider.numaNode === provider);
    if (nodes.length < 2) return undefined;
    const demands = needs.demands.filter(
      (demand) => units[demand.index] && demand.amounts.some(([, amount]) => amount <= sharedRoomOf(demand, problem)),
    );
    return demands.length > 0 ? new NumaDivision(problem, nodes, demands) : undefined;
  }

  private constructor(problem: Problem, nodes: readonly Provider[], demands: readonly Demand[]) {
    this.otherUnits = problem.units.map((units, at) => (demands.some(({ index }) => index === at) ? 0 : units));
    this.#problem = problem;
    this.#nodes = nodes;
    this.#demands = new Map(demands.flatMap((demand) => demand.amounts.map(([name]) => [name, demand] as const)));
  }

  /** Adds the nodes' shares to the other picks of each instance. Undefined if those leave too little. */
  complete(instances: ReadonlyArray<readonly Pick[]>): Pick[][] | undefined {
    // An instance that takes all it can of one node may leave the others with more than their `maxUnit` of another.
    return this.#complete(instances, false) ?? (instances.length > 1 ? this.#complete(instances, true) : undefined);
  }

  #complete(instances: ReadonlyArray<readonly Pick[]>, sharesEachNode: boolean): Pick[][] | undefined {
    const { needs, asIfEmpty } = this.#problem;
    const demandFor = (name: string): Demand => this.#demands.get(name) as Demand;
    const amounts = [...this.#demands.values()].flatMap((demand) => demand.amounts);
    const taken = instances.flat();
    const completed: Pick[][] = [];
    for (const picks of instances) {
      const roomLeft: NodeRoom = (node, name) => {
        const on = (some: readonly Pick[]): number =>
          sumOf(some, ({ provider, demand }) => (provider === node ? amountOf(demand, name) : 0));
        if (!canShare(node, demandFor(name))) return 0;
        const free = freeCapacity(node, name, needs, asIfEmpty) - on(taken);
        const sharers = sharesEachNode ? instances.length - completed.length : 1;
        return Math.min(Math.ceil(free / sharers), maxAllocation(node, name) - on(picks));
      };
      const shares = divideAmongNodes(
        amounts,
        this.#nodes,
        numaNodesOf(picks.map(({ provider }) => provider)),
        roomLeft,
      );
      if (!shares) return undefined;
      const added = shares.map(({ node, resourceClass, amount }) => shareOf(demandFor(resourceClass), node, amount));
      taken.push(...added);
      completed.push([...picks, ...added]);
    }
    return completed;
  }
}

/** How much of a demand one instance could get from all the NUMA nodes among the providers. */
export function sharedRoomOf(demand: Demand, query: ProviderQuery): number {
  const [wanted] = demand.amounts;
  return sumOf(query.providers, (node) =>
    wanted && canShare(node, demand) ? largestShareOn(node, wanted, roomOn(node, wanted[0], query)) : 0,
  );
}

/** Some NUMA nodes, with the providers that are under them or under no node. */
export interface NumaScope {
  readonly nodeCount: number;
  readonly providers: readonly Provider[];
}

export function scopeOf(nodes: readonly Provider[], providers: readonly Provider[]): NumaScope {
  return {
    nodeCount: nodes.length,
    providers: providers.filter(({ numaNode }) => !numaNode || nodes.includes(numaNode)),
  };
}

/** How much of a class one instance could get from a node and the providers under it, or from those under none. */
export function roomUnder(node: Provider | undefined, resourceClass: string, query: ProviderQuery): number {
  return sumOf(query.providers, (provider) =>
    provider.numaNode === node && !provider.unavailableReason ? Math.max(0, roomOn(provider, resourceClass, query)) : 0,
  );
}

function roomOn(provider: Provider, resourceClass: string, { needs, asIfEmpty }: ProviderQuery): number {
  return Math.min(freeCapacity(provider, resourceClass, needs, asIfEmpty), maxAllocation(provider, resourceClass));
}

/** The scopes that have room for one instance in total: those with the fewest nodes first, and then the emptiest. */
export function* numaScopesOf(problem: Problem): Generator<NumaScope> {
  const { providers, needs, units } = problem;
  const roomIn: NodeRoom = (node, name) => roomUnder(node, name, problem);
  const wanted = [...needs.totals.keys()].flatMap((name): ClassAmount[] => {
    const total = sumOf(needs.demands, (demand) => (units[demand.index] ?? 0) * amountOf(demand, name));
    const amount = total - roomUnder(undefined, name, problem);
    return amount > 0 ? [[name, amount]] : [];
  });
  const roomOf = (node: Provider): number =>
    sumOf(wanted, ([name, amount]) => Math.round(Math.min(1, roomIn(node, name) / amount) / ROOM_RESOLUTION));
  const nodes = [...numaNodesOf(providers)].sort((a, b) => roomOf(b) - roomOf(a));
  for (const set of nodeSets(nodes, wanted, roomIn)) if (set.length > 0) yield scopeOf(set, providers);
}
