import { CONSTRAINTS, type Demand, type Fleet, type Host, type Needs } from '@berth/fleet';
import { LRUCache } from 'lru-cache';
import { amountOf, declares, serves } from '../demands.ts';
import type { Shape } from './mix.ts';

const MOST_PROFILES = 1024;

/** One unit of a demand, as one host's tree can supply it. */
export interface Unit {
  /** By class. */
  readonly amounts: readonly number[];
  /** The places in the tree of the providers that are of the right kind. */
  readonly suppliers: readonly number[];
}

/** What one shape would draw from a host's tree. */
export interface Order {
  /** Its place in the list of shapes. */
  readonly shape: number;
  readonly lines: ReadonlyArray<{ readonly unit: number; readonly count: number }>;
  /** By class. */
  readonly totals: readonly number[];
}

/** What the mix can ask of a host, however full it is. Hosts that the mix can't tell apart share one. */
export interface Profile {
  readonly id: number;
  /** Those that the tree has and the mix asks for. "By class" means in this order. */
  readonly classes: readonly string[];
  /** By provider. Two with the same role are interchangeable. */
  readonly roles: readonly number[];
  readonly units: readonly Unit[];
  /** For the shapes that match the host. */
  readonly orders: readonly Order[];
}

/** All that a profile is made from. */
interface Traits {
  readonly classes: readonly string[];
  /** By audience: whether the host matches. */
  readonly matches: readonly boolean[];
  /** By demand: whether a pool has it. How full the pool is must not bear on the cost of a host. */
  readonly pooled: readonly boolean[];
  /** By provider: the demands that it can supply. */
  readonly supplied: ReadonlyArray<readonly number[]>;
}

/** Works out profiles for one list of shapes. What the shapes have in common is checked once for each host. */
export class Profiles {
  readonly #fleet: Fleet;
  readonly #rules = CONSTRAINTS.filter(({ kind, shape }) => kind === 'match' && shape);
  readonly #classes: readonly string[];
  /** One request for each set of terms that a host may or may not match. */
  readonly #audiences = new Distinct<Needs>();
  readonly #demands = new Distinct<Demand>();
  readonly #shapes: ReadonlyArray<Pick<Order, 'lines'> & { readonly audience: number }>;
  readonly #byTraits = new LRUCache<string, Profile>({ max: MOST_PROFILES });
  #made = 0;

  constructor(shapes: readonly Shape[], fleet: Fleet) {
    this.#fleet = fleet;
    this.#classes = [...new Set(shapes.flatMap(({ needs }) => [...needs.totals.keys()]))].sort();
    this.#shapes = shapes.map(({ needs }) => ({
      audience: this.#audiences.add(
        needs,
        this.#rules.map((rule) => rule.shape?.(needs, fleet)),
      ),
      lines: needs.demands.map((demand) => ({
        unit: this.#demands.add(demand, [demand.amounts, demand.capabilities]),
        count: demand.count,
      })),
    }));
  }

  of(host: Host): Profile {
    const traits = this.#traitsOf(host);
    const key = JSON.stringify(traits);
    const profile = this.#byTraits.get(key) ?? this.#make(traits);
    this.#byTraits.set(key, profile);
    return profile;
  }

  #traitsOf(host: Host): Traits {
    const demands = this.#demands.items;
    return {
      classes: this.#classes.filter((name) => host.providers.some(({ supplies }) => supplies.has(name))),
      matches: this.#audiences.items.map((needs) =>
        this.#rules.every((rule) => rule.admits(host, needs, this.#fleet)),
      ),
      pooled: demands.map((demand) => host.pools.some((pool) => declares(pool, demand))),
      supplied: host.providers.map((provider) => placesOf(demands, (demand) => serves(provider, demand))),
    };
  }

  #make({ classes, matches, pooled, supplied }: Traits): Profile {
    const units = this.#demands.items.map((demand, unit) => ({
      amounts: classes.map((name) => amountOf(demand, name)),
      suppliers: placesOf(supplied, (demands) => demands.includes(unit)),
    }));
    const orders = this.#shapes.flatMap(({ audience, lines: all }, shape) => {
      const lines = all.filter(({ unit }) => !pooled[unit]);
      const totals = classes.map((_, column) =>
        lines.reduce((sum, { unit, count }) => sum + count * (units[unit]?.amounts[column] ?? 0), 0),
      );
      return matches[audience] ? { shape, lines, totals } : [];
    });
    const kinds = new Distinct<readonly number[]>();
    const roles = supplied.map((demands) => kinds.add(demands, demands));
    return { id: this.#made++, classes, roles, units, orders };
  }
}

/** Numbers items, and gives the same number to those with equal data. */
class Distinct<Item> {
  readonly items: Item[] = [];
  readonly #numbers = new Map<string, number>();

  add(item: Item, data: unknown): number {
    const key = JSON.stringify(data);
    const number = this.#numbers.get(key) ?? this.items.push(item) - 1;
    this.#numbers.set(key, number);
    return number;
  }
}

function placesOf<Item>(items: readonly Item[], passes: (item: Item) => boolean): number[] {
  return [...items.keys()].filter((place) => passes(items[place] as Item));
}
