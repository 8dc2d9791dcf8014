import { getOrInsert } from '@berth/base';
import { CONSTRAINTS, type Demand, type Fleet, type Host, type Needs } from '@berth/state';
import { LRUCache } from 'lru-cache';
import { amountOf, canServeUnit, hasClassesOf } from '../providers/demands.ts';
import type { WeightedFlavor } from './request-mix.ts';

const MAX_HOST_TYPES = 1024;

/** One unit of a demand, and the providers in a host's tree that can supply it. */
export interface DemandUnit {
  /** Indexed like `HostType.classes`. */
  readonly amounts: readonly number[];
  /** Indexes into the host's providers. */
  readonly suppliers: readonly number[];
}

/** What one flavor would allocate from a host's tree. */
export interface FlavorUsage {
  /** Index into the list of flavors. */
  readonly flavorIndex: number;
  readonly demands: ReadonlyArray<{ readonly unit: number; readonly count: number }>;
  /** Indexed like `HostType.classes`. */
  readonly totals: readonly number[];
}

/** What the mix can request of a host, ignoring usage. Hosts that the mix can't tell apart share one type. */
export interface HostType {
  readonly id: number;
  /** The resource classes that the tree has and the mix requests. */
  readonly classes: readonly string[];
  /** By provider. Providers with the same number are interchangeable. */
  readonly providerTypes: readonly number[];
  readonly units: readonly DemandUnit[];
  /** The flavors whose match constraints the host passes. */
  readonly flavors: readonly FlavorUsage[];
}

/** The inputs that determine a host type. */
interface HostFeatures {
  readonly classes: readonly string[];
  /** By match set: whether the host passes the match constraints. */
  readonly matches: readonly boolean[];
  /** By demand: whether a pool has its classes. A pool's usage must not affect the cost of a host. */
  readonly pooled: readonly boolean[];
  /** By provider: the indexes of the demands that it can supply. */
  readonly supplied: ReadonlyArray<readonly number[]>;
}

/** Computes host types for a list of flavors. A match set or demand that several share is checked once per host. */
export class HostTypes {
  readonly #fleet: Fleet;
  readonly #rules = CONSTRAINTS.filter(({ kind, shape }) => kind === 'match' && shape);
  readonly #classes: readonly string[];
  /** One request for each match set, which is a distinct combination of inputs to the match constraints. */
  readonly #matchSets = new Indexer<Needs>();
  readonly #demands = new Indexer<Demand>();
  readonly #flavors: ReadonlyArray<Pick<FlavorUsage, 'demands'> & { readonly matchSet: number }>;
  readonly #byFeatures = new LRUCache<string, HostType>({ max: MAX_HOST_TYPES });
  #nextId = 0;

  constructor(flavors: readonly WeightedFlavor[], fleet: Fleet) {
    this.#fleet = fleet;
    this.#classes = [...new Set(flavors.flatMap(({ needs }) => [...needs.totals.keys()]))].sort();
    const matchKeyOf = (needs: Needs): unknown[] => this.#rules.map((rule) => rule.shape?.(needs, fleet));
    this.#flavors = flavors.map(({ needs }) => ({
      matchSet: this.#matchSets.add(needs, matchKeyOf(needs)),
      demands: needs.demands.map((demand) => ({
        unit: this.#demands.add(demand, [demand.amounts, demand.capabilities]),
        count: demand.count,
      })),
    }));
  }

  of(host: Host): HostType {
    const features = this.#featuresOf(host);
    return getOrInsert(this.#byFeatures, JSON.stringify(features), () => this.#create(features));
  }

  #featuresOf(host: Host): HostFeatures {
    const demands = this.#demands.items;
    return {
      classes: this.#classes.filter((name) => host.providers.some(({ supplies }) => supplies.has(name))),
      matches: this.#matchSets.items.map((needs) => this.#rules.every((rule) => rule.admits(host, needs, this.#fleet))),
      pooled: demands.map((demand) => host.pools.some((pool) => hasClassesOf(pool, demand))),
      supplied: host.providers.map((provider) => indexesWhere(demands, (demand) => canServeUnit(provider, demand))),
    };
  }

  #create({ classes, matches, pooled, supplied }: HostFeatures): HostType {
    const units = this.#demands.items.map((demand, unit) => ({
      amounts: classes.map((name) => amountOf(demand, name)),
      suppliers: indexesWhere(supplied, (demands) => demands.includes(unit)),
    }));
    const flavors = this.#flavors.flatMap(({ matchSet, demands: all }, flavorIndex) => {
      const demands = all.filter(({ unit }) => !pooled[unit]);
      const totals = classes.map((_, column) =>
        demands.reduce((sum, { unit, count }) => sum + count * (units[unit]?.amounts[column] ?? 0), 0),
      );
      return matches[matchSet] ? { flavorIndex, demands, totals } : [];
    });
    const types = new Indexer<readonly number[]>();
    const providerTypes = supplied.map((demands) => types.add(demands, demands));
    return { id: this.#nextId++, classes, providerTypes, units, flavors };
  }
}

/** Assigns indexes to items. Items with equal `data` get the same index. */
class Indexer<Item> {
  readonly items: Item[] = [];
  readonly #indexes = new Map<string, number>();

  add(item: Item, data: unknown): number {
    return getOrInsert(this.#indexes, JSON.stringify(data), () => this.items.push(item) - 1);
  }
}

function indexesWhere<Item>(items: readonly Item[], passes: (item: Item) => boolean): number[] {
  return [...items.keys()].filter((position) => passes(items[position] as Item));
}
