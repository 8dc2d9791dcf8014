import { getOrInsert } from '@berth/base';
import {
  type Demand,
  type Host,
  type Needs,
  type Pick,
  type Proposal,
  type Provider,
  proposalOf,
  reachableProviders,
  type Tree,
} from '@berth/state';
import type { BatchStrategy } from '../plan/batch-strategy.ts';
import { freeCapacityOf, instanceSlotsOn, type SolverRule } from '../plan/rules.ts';
import type { AllocationOption, CapacityRow, RowUsage } from '../search/problem.ts';
import { enumeratePicks } from './enumerate-picks.ts';

/** Row 0 of every host is its instance limit. */
const ONE_INSTANCE: RowUsage = { row: 0, amount: 1 };

/** The inputs for computing a capacity row. */
export interface RowContext {
  readonly strategy: BatchStrategy;
  /** The last job in queue order. Every reservation that applies to any job of the batch applies to this one. */
  readonly needs: Needs;
}

/** One resource class on one provider or, under `spread`, on several taken together. `positions` index the tree. */
interface RowSource {
  readonly resourceClass: string;
  readonly positions: readonly number[];
  /** Whether these providers are all that have the class in the tree. */
  readonly isWholeTree: boolean;
}

/** The capacity rows of the pools, numbered in order of first use. */
export class PoolRows {
  readonly #numbers = new Map<string, number>();
  readonly #sources: Array<readonly [Provider, string]> = [];

  rowOf(pool: Provider, resourceClass: string): number {
    const key = `${resourceClass}\n${pool.name}`;
    return getOrInsert(this.#numbers, key, () => this.#sources.push([pool, resourceClass]) - 1);
  }

  rows(rowContext: RowContext): CapacityRow[] {
    return this.#sources.map(([pool, resourceClass]) =>
      rowOf(pool.tree as Tree, { resourceClass, positions: [0], isWholeTree: true }, rowContext),
    );
  }
}

/**
 * Equal for hosts with the same hardware in all that the batch requests, regardless of usage. Capacity counts only up
 * to the largest amount that one instance requests, because no two real machines report exactly the same memory.
 */
export function hardwareKeyOf({ providers, pools }: Host, { largest }: BatchStrategy, hasParts: boolean): string {
  let key = '';
  for (const { parent, numaNode, unavailableReason, capabilities, supplies } of providers) {
    if (numaNode) key += `${providers.indexOf(numaNode)}:`;
    key += `${parent ? providers.indexOf(parent) : ''} ${unavailableReason} ${hasParts ? [...capabilities].sort() : ''}`;
    for (const [resourceClass, max] of largest) {
      const supply = supplies.get(resourceClass);
      key += supply ? `/${Math.min(supply.capacity, supply.maxUnit, max)} ${supply.minUnit} ${supply.stepSize}` : '/';
    }
    key += '\n';
  }
  return key + pools.map(({ name }) => name).join('\n');
}

/** The capacity rows and allocation options of all hosts with one hardware key, computed on one such host. */
export class HostTemplate {
  /** By option set. */
  readonly options: AllocationOption[][] = [];
  readonly #host: Host;
  readonly #pools: PoolRows;
  readonly #sources: readonly RowSource[];
  /** For each option: each pick's demand, and the index of its provider in `reachableProviders(host)`. */
  readonly #positions = new Map<AllocationOption, ReadonlyArray<readonly [Demand, number]>>();

  constructor(host: Host, strategy: BatchStrategy, pools: PoolRows) {
    this.#host = host;
    this.#pools = pools;
    this.#sources = [...strategy.largest.keys()].flatMap((resourceClass) => {
      const positions = host.providers.flatMap(({ supplies }, position) =>
        supplies.has(resourceClass) ? position : [],
      );
      const isWholeTree = positions.length === 1;
      const sources = positions.map((position) => ({ resourceClass, positions: [position], isWholeTree }));
      if (positions.length > 1 && strategy.spreads) sources.push({ resourceClass, positions, isWholeTree: true });
      return sources;
    });
  }

  /** Lists the allocation options for a request. Returns false if there are too many. */
  addOptionSet(optionSet: number, needs: Needs, costs: readonly SolverRule[]): boolean {
    const allPicks = enumeratePicks(this.#host, needs);
    const suppliers = reachableProviders(this.#host);
    const costed = (allPicks ?? []).map((picks) => ({
      positions: picks.map(({ demand, provider }) => [demand, suppliers.indexOf(provider)] as const),
      cost: costs.reduce((sum, { ofPicks }) => sum + (ofPicks?.(picks, needs) ?? 0), 0),
      ...this.#usagesOf(this.#host, picks),
    }));
    const options = new Map<string, AllocationOption>();
    for (const { positions, ...terms } of costed.sort((a, b) => a.cost - b.cost)) {
      if (options.has(keyOf(terms))) continue;
      const option = { index: options.size, ...terms };
      options.set(keyOf(terms), option);
      this.#positions.set(option, positions);
    }
    this.options[optionSet] = [...options.values()];
    return allPicks !== undefined;
  }

  rowsOf(host: Host, rowContext: RowContext): CapacityRow[] {
    const free = instanceSlotsOn(host, rowContext.needs);
    const instanceRow = { free, scale: Number.POSITIVE_INFINITY, linear: 0, quadratic: 0 };
    return [instanceRow, ...this.#sources.map((source) => rowOf(host, source, rowContext))];
  }

  /** Finds the option that allocates the same amounts as these picks. */
  optionOf(optionSet: number, host: Host, picks: readonly Pick[]): AllocationOption | undefined {
    const options = this.options[optionSet] ?? [];
    if (options.length === 1 && host.numaNodes.length === 0) return options[0];
    const key = keyOf(this.#usagesOf(host, picks));
    return options.find((option) => keyOf(option) === key);
  }

  proposalOf(instance: number, host: Host, option: AllocationOption): Proposal {
    const suppliers = reachableProviders(host);
    const positions = this.#positions.get(option) ?? [];
    const picks = positions.map(([demand, position]) => ({ demand, provider: suppliers[position] as Provider }));
    return proposalOf(instance, host, picks);
  }

  #usagesOf(host: Host, picks: readonly Pick[]): { own: RowUsage[]; pooled: RowUsage[] } {
    const [own, pooled] = [[ONE_INSTANCE], [] as RowUsage[]];
    for (const { demand, provider } of picks) {
      const position = host.providers.indexOf(provider);
      for (const [resourceClass, amount] of demand.amounts) {
        if (position < 0) pooled.push({ row: this.#pools.rowOf(provider, resourceClass), amount });
        this.#sources.forEach((source, index) => {
          if (source.resourceClass === resourceClass && source.positions.includes(position))
            own.push({ row: index + 1, amount });
        });
      }
    }
    return { own: sumByRow(own), pooled: sumByRow(pooled) };
  }
}

function rowOf(
  tree: Tree,
  { resourceClass, positions, isWholeTree }: RowSource,
  { strategy, needs }: RowContext,
): CapacityRow {
  let free = 0;
  for (const position of positions) free += freeCapacityOf(tree.providers[position] as Provider, resourceClass, needs);
  const { linear, quadratic } = isWholeTree ? strategy.curveOf(tree, resourceClass) : { linear: 0, quadratic: 0 };
  return { free, scale: strategy.largest.get(resourceClass) ?? 1, linear, quadratic };
}

function sumByRow(usages: readonly RowUsage[]): RowUsage[] {
  const amounts = new Map<number, number>();
  for (const { row, amount } of usages) amounts.set(row, amount + (amounts.get(row) ?? 0));
  return [...amounts].sort(([a], [b]) => a - b).map(([row, amount]) => ({ row, amount }));
}

function keyOf({ own, pooled }: { own: readonly RowUsage[]; pooled: readonly RowUsage[] }): string {
  return JSON.stringify([own, pooled]);
}
