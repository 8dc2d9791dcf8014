import type { Kind, Option, Site } from '../model/problem.ts';
import type { Contest } from './contest.ts';
import { type Item, pack } from './knapsack.ts';
import type { Master, Prices } from './master.ts';
import { copiesIn } from './seating-program.ts';

/** A pattern must save this much to be worth a column. */
const LEAST_SAVING = 1e-5;
/** A round ends with this many new patterns, shared between the sites. */
const PATTERNS_PER_ROUND = 40;
const MOST_PATTERNS_PER_SITE = 10;

interface Article {
  readonly kind: Kind;
  readonly option: Option;
  readonly weights: Float64Array;
}

/** What may go on a site's hosts, over the rows that can fill up. */
interface Shelf {
  readonly site: Site;
  readonly rooms: Float64Array;
  readonly articles: readonly Article[];
}

export interface Round {
  readonly added: number;
  /** The most that patterns which the master lacks could still save it. */
  readonly mostSaving: number;
}

/** Finds the patterns that would lower the master's cost: a knapsack for each site, with the duals as profits. */
export class Pricing {
  readonly #kinds: readonly Kind[];
  readonly #master: Master;
  readonly #shelves: readonly Shelf[];
  #next = 0;

  constructor(contest: Contest, master: Master) {
    this.#kinds = contest.problem.kinds;
    this.#master = master;
    this.#shelves = contest.problem.sites.map((site) => shelfOf(site, contest.kinds));
  }

  /** Goes on from the site at which the last round ended. */
  round(prices: Prices, steps: number): Round {
    const allowances = Float64Array.from(this.#kinds, (kind) =>
      Math.min(this.#master.instancesLeft(kind), mostOnOneHost(kind)),
    );
    const each = Math.min(MOST_PATTERNS_PER_SITE, Math.ceil(PATTERNS_PER_ROUND / this.#shelves.length));
    let [added, mostSaving] = [0, 0];
    for (const _ of this.#shelves) {
      if (added >= PATTERNS_PER_ROUND) return { added, mostSaving: Number.POSITIVE_INFINITY };
      const shelf = this.#shelves[this.#next++ % this.#shelves.length] as Shelf;
      const round = this.#price(shelf, prices, allowances, each, steps);
      added += round.added;
      mostSaving += round.mostSaving;
    }
    return { added, mostSaving };
  }

  /** Each further pattern uses other kinds than those before it, so that together they move the master further. */
  #price(
    { site, rooms, articles }: Shelf,
    prices: Prices,
    allowances: Float64Array,
    most: number,
    steps: number,
  ): Round {
    const hosts = this.#master.hostsLeft(site);
    if (hosts === 0) return { added: 0, mostSaving: 0 };
    const rent = site.openingCost + prices.ofHost(site);
    let items: Array<Item & Article> = [];
    for (const { kind, option, weights } of articles) {
      const cost = (site.costs[kind.index] as number) + option.cost + prices.ofPooled(option.pooled);
      const profit = prices.ofInstance(kind) - cost;
      if (profit > 0 && allowances[kind.index])
        items.push({ kind, option, weights, profit, family: kind.index });
    }
    let [added, mostSaving] = [0, 0];
    for (; added < most && items.length > 0; added++) {
      const { contents, ceiling } = pack(items, rooms, allowances, rent + LEAST_SAVING, steps);
      if (added === 0) mostSaving = hosts * (ceiling - rent - LEAST_SAVING);
      const pattern = {
        site,
        contents: contents.map(([{ kind, option }, copies]) => [kind, option, copies] as const),
      };
      if (contents.length === 0 || !this.#master.add(pattern)) break;
      items = items.filter(({ kind }) => !contents.some(([item]) => item.kind === kind));
    }
    return { added, mostSaving };
  }
}

function shelfOf(site: Site, kinds: readonly Kind[]): Shelf {
  const rows = [...site.rows.entries()].filter(([, { room }]) => room > 0 && Number.isFinite(room));
  const weighed = new Map<Option, Float64Array>();
  const articles: Article[] = [];
  for (const kind of kinds) {
    if (!Number.isFinite(site.costs[kind.index])) continue;
    for (const option of site.options[kind.form] ?? []) {
      if (copiesIn(site.rows, option.own) === 0) continue;
      const weights =
        weighed.get(option) ??
        Float64Array.from(rows, ([index]) => option.own.find(({ row }) => row === index)?.amount ?? 0);
      weighed.set(option, weights);
      articles.push({ kind, option, weights });
    }
  }
  return { site, rooms: Float64Array.from(rows, ([, { room }]) => room), articles };
}

/** The one part of the group rules that a pattern can see. The rest is enforced when a plan is entered. */
function mostOnOneHost({ members }: Kind): number {
  const limits = members
    .filter(({ group }) => group.policy === 'anti-affinity' && group.weight === Number.POSITIVE_INFINITY)
    .map(({ group }) => group.max);
  return Math.min(...limits);
}
