import type { Proposal } from '@berth/contracts';
import {
  type Demand,
  type Host,
  type Needs,
  type Pick,
  type Provider,
  proposalOf,
  providersServing,
  type Tree,
} from '@berth/fleet';
import { type Rule, roomFor, seatsOn } from '../rules.ts';
import type { Strategy } from '../strategy.ts';
import { arrangementsOf } from './arrangements.ts';
import type { Draw, Option, Row } from './problem.ts';

const SEATS: Draw = { row: 0, amount: 1 };

/** What rows are read with. */
export interface Gauge {
  readonly strategy: Strategy;
  /** Room is read for the last job: what is reserved against any job of the batch is reserved against that one. */
  readonly needs: Needs;
}

/** A class of one provider, by its place in the tree, or of several that `spread` takes as one. */
interface Stock {
  readonly resourceClass: string;
  readonly places: readonly number[];
  /** Whether it is all that the tree has of the class. */
  readonly isWhole: boolean;
}

/** The rows of the pools, numbered as options come to draw on them. */
export class Pools {
  readonly #numbers = new Map<string, number>();
  readonly #stocks: Array<readonly [Provider, string]> = [];

  rowOf(pool: Provider, resourceClass: string): number {
    const key = `${resourceClass}\n${pool.name}`;
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#stocks.push([pool, resourceClass]) - 1);
    return this.#numbers.get(key) as number;
  }

  rows(gauge: Gauge): Row[] {
    return this.#stocks.map(([pool, resourceClass]) =>
      rowOf(pool.tree as Tree, { resourceClass, places: [0], isWhole: true }, gauge),
    );
  }
}

/**
 * Equal for hosts that are built alike in all that the batch asks for, whatever they hold. Size counts only up to
 * what one instance can draw, since no two real machines report quite the same memory.
 */
export function buildOf({ providers, pools }: Host, { largest }: Strategy, hasParts: boolean): string {
  let build = '';
  for (const { parent, closure, capabilities, supplies } of providers) {
    build += `${parent ? providers.indexOf(parent) : ''} ${closure} ${hasParts ? [...capabilities].sort() : ''}`;
    for (const [resourceClass, most] of largest) {
      const supply = supplies.get(resourceClass);
      build += supply
        ? `/${Math.min(supply.capacity, supply.maxUnit, most)} ${supply.minUnit} ${supply.stepSize}`
        : '/';
    }
    build += '\n';
  }
  return build + pools.map(({ name }) => name).join('\n');
}

/** The rows and options of the hosts of one build, worked out on one of them. */
export class Blueprint {
  /** By form. */
  readonly options: Option[][] = [];
  readonly #host: Host;
  readonly #pools: Pools;
  readonly #stocks: readonly Stock[];
  /** For each option, the place of each pick's provider among the host's providers and pools. */
  readonly #places = new Map<Option, readonly number[]>();

  constructor(host: Host, strategy: Strategy, pools: Pools) {
    this.#host = host;
    this.#pools = pools;
    this.#stocks = [...strategy.largest.keys()].flatMap((resourceClass) => {
      const places = host.providers.flatMap(({ supplies }, place) =>
        supplies.has(resourceClass) ? place : [],
      );
      const each = places.map((place) => ({ resourceClass, places: [place], isWhole: places.length === 1 }));
      return places.length > 1 && strategy.spreads
        ? [...each, { resourceClass, places, isWhole: true }]
        : each;
    });
  }

  /** Lists the options of a form. False when they are too many. */
  learn(form: number, needs: Needs, costs: readonly Rule[]): boolean {
    const arrangements = arrangementsOf(this.#host, needs);
    const suppliers = providersServing(this.#host);
    const priced = (arrangements ?? []).map((picks) => ({
      places: picks.map(({ provider }) => suppliers.indexOf(provider)),
      cost: costs.reduce((sum, { ofPicks }) => sum + (ofPicks?.(picks, needs) ?? 0), 0),
      ...this.#drawsOf(this.#host, picks),
    }));
    const options = new Map<string, Option>();
    for (const { places, ...terms } of priced.sort((a, b) => a.cost - b.cost)) {
      if (options.has(keyOf(terms))) continue;
      const option = { index: options.size, ...terms };
      options.set(keyOf(terms), option);
      this.#places.set(option, places);
    }
    this.options[form] = [...options.values()];
    return arrangements !== undefined;
  }

  rowsOf(host: Host, gauge: Gauge): Row[] {
    const seats = { room: seatsOn(host, gauge.needs), unit: Number.POSITIVE_INFINITY, slope: 0, bend: 0 };
    return [seats, ...this.#stocks.map((stock) => rowOf(host, stock, gauge))];
  }

  /** The option that draws what these picks do. */
  optionOf(form: number, host: Host, picks: readonly Pick[]): Option | undefined {
    const options = this.options[form] ?? [];
    if (options.length === 1) return options[0];
    const key = keyOf(this.#drawsOf(host, picks));
    return options.find((option) => keyOf(option) === key);
  }

  proposalOf(instance: number, host: Host, option: Option, { demands }: Needs): Proposal {
    const suppliers = providersServing(host);
    const places = this.#places.get(option) ?? [];
    const units = demands.flatMap((demand) => new Array<Demand>(demand.count).fill(demand));
    const picks = units.map((demand, unit) => ({
      demand,
      provider: suppliers[places[unit] ?? 0] as Provider,
    }));
    return proposalOf(instance, host, picks);
  }

  #drawsOf(host: Host, picks: readonly Pick[]): { own: Draw[]; pooled: Draw[] } {
    const [own, pooled] = [[SEATS], [] as Draw[]];
    for (const { demand, provider } of picks) {
      const place = host.providers.indexOf(provider);
      for (const [resourceClass, amount] of demand.amounts) {
        if (place < 0) pooled.push({ row: this.#pools.rowOf(provider, resourceClass), amount });
        this.#stocks.forEach((stock, index) => {
          if (stock.resourceClass === resourceClass && stock.places.includes(place))
            own.push({ row: index + 1, amount });
        });
      }
    }
    return { own: summed(own), pooled: summed(pooled) };
  }
}

function rowOf(tree: Tree, { resourceClass, places, isWhole }: Stock, { strategy, needs }: Gauge): Row {
  let room = 0;
  for (const place of places) room += roomFor(tree.providers[place] as Provider, resourceClass, needs);
  const { slope, bend } = isWhole ? strategy.curveOf(tree, resourceClass) : { slope: 0, bend: 0 };
  return { room, unit: strategy.largest.get(resourceClass) ?? 1, slope, bend };
}

function summed(draws: readonly Draw[]): Draw[] {
  const amounts = new Map<number, number>();
  for (const { row, amount } of draws) amounts.set(row, amount + (amounts.get(row) ?? 0));
  return [...amounts].sort(([a], [b]) => a - b).map(([row, amount]) => ({ row, amount }));
}

function keyOf({ own, pooled }: { own: readonly Draw[]; pooled: readonly Draw[] }): string {
  return JSON.stringify([own, pooled]);
}
