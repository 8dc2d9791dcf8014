import type { Kind, Option, Site } from '../model/problem.ts';
import type { Contest } from './contest.ts';
import { type Item, pack } from './knapsack.ts';
import type { Master, Prices } from './master.ts';
import { copiesIn } from './seating-program.ts';

/** A pattern must save this much to be worth a column. */
const LEAST_SAVING = 1e-5;
/** How many new patterns a round aims for, shared between the sites. With many sites it stops at twice that. */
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
  /** No plan that admits every job costs less. */
  readonly bound: number;
}

interface Appraisal {
  readonly added: number;
  readonly site: Site;
  /** No pattern on the site is worth more. */
  readonly ceiling: number;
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
    const appraisals: Appraisal[] = [];
    let added = 0;
    for (const _ of this.#shelves) {
      if (added >= 2 * PATTERNS_PER_ROUND) return { added, bound: 0 };
      const shelf = this.#shelves[this.#next++ % this.#shelves.length] as Shelf;
      const appraisal = this.#price(shelf, prices, allowances, each, steps);
      appraisals.push(appraisal);
      added += appraisal.added;
    }
    return { added, bound: boundOf(prices.total, appraisals) };
  }

  /** Each further pattern uses other kinds than those before it, so that together they move the master further. */
  #price(
    { site, rooms, articles }: Shelf,
    prices: Prices,
    allowances: Float64Array,
    most: number,
    steps: number,
  ): Appraisal {
    if (this.#master.hostsLeft(site) === 0) return { added: 0, site, ceiling: 0 };
    const rent = site.openingCost + prices.ofHost(site);
    let items: Array<Item & Article> = [];
    for (const { kind, option, weights } of articles) {
      const cost = (site.costs[kind.index] as number) + option.cost + prices.ofPooled(option.pooled);
      const profit = prices.ofInstance(kind) - cost;
      if (profit > 0 && allowances[kind.index])
        items.push({ kind, option, weights, profit, family: kind.index });
    }
    let [added, best] = [0, 0];
    for (; added < most && items.length > 0; added++) {
      const { contents, ceiling } = pack(items, rooms, allowances, rent + LEAST_SAVING, steps);
      if (added === 0) best = ceiling;
      const pattern = {
        site,
        contents: contents.map(([{ kind, option }, copies]) => [kind, option, copies] as const),
      };
      if (contents.length === 0 || !this.#master.add(pattern)) break;
      items = items.filter(({ kind }) => !contents.some(([item]) => item.kind === kind));
    }
    return { added, site, ceiling: best };
  }
}

/**
 * Any prices give a bound: their total, less all that hosts could earn above their cost. Lower prices often give a
 * better one, so they are also scaled down to where the best site just breaks even.
 */
function boundOf(total: number, appraisals: readonly Appraisal[]): number {
  const boundAt = (scale: number): number =>
    appraisals.reduce(
      (sum, { site, ceiling }) => sum - site.hosts * Math.max(0, scale * ceiling - site.openingCost),
      scale * total,
    );
  const evenScale = appraisals.reduce(
    (least, { site, ceiling }) =>
      site.openingCost > 0 ? Math.min(least, site.openingCost / ceiling) : least,
    1,
  );
  return Math.max(0, boundAt(1), boundAt(evenScale));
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
