// Looks for a plan that places every job, regardless of cost. It is a tabu search that places them all at once, lets
// capacities overflow, and exchanges items between hosts to reduce the overflow. Where it is stuck, it raises the
// weights of the rows that still overflow (constraint weighting), which pushes the overflow on to other hosts. This
// finds tight packings that the searches which keep every step feasible can't reach. Where no exchange gains, it also
// tries regroupings: changes that take an affinity group, or a partition's members in one domain, to another domain.
import { getOrInsert, groupBy, type Steps } from '@berth/base';
import { GroupDomains } from './group-domains.ts';
import { type Choice, type Item, PackingItems, type Row } from './packing-items.ts';
import { type PlacementRecord, type Problem, TOLERANCE } from './problem.ts';
import { Xorshift } from './random.ts';

/** The budget, in evaluations of a choice: about a second at most, and less for few items. */
const MAX_EVALUATIONS = 12_000_000;
const EVALUATIONS_PER_ITEM_CUBED = 500;
/** One step tries at most this many other hosts, and as many sets of items from each. */
const MAX_NEIGHBOURS = 64;
/** A host with few items offers few exchanges of single ones, so up to this number its pairs are tried too. */
const MAX_ITEMS_FOR_PAIRS = 8;
/** Old weights fade, so that the search doesn't keep avoiding hosts that are no longer the problem. */
const STEPS_PER_DECAY = 200;
const DECAY = 0.7;
/** An item may not return to a host that it has left for between this many steps and twice as many. */
const TABU_STEPS = 5;
/** What it costs that a row overflows at all, so that the overflow gathers in few rows. */
const FIXED_COST = 0.05;
/** A regrouping upsets a well-packed domain and seldom gains at once, so one is forced after this many steps. */
const STEPS_PER_FORCED_REGROUPING = 50;
/** What it takes to move one item of a regrouping away and back, in evaluations of a choice. */
const EFFORT_PER_REGROUPED = 8;

interface Placed {
  readonly item: Item;
  choice: Choice;
  tabuHost: number;
  tabuUntil: number;
}

/** Items that go from `host` to `other`, and items that come back in exchange. The two hosts may be the same. */
interface Exchange {
  readonly host: number;
  readonly other: number;
  readonly going: readonly Placed[];
  readonly coming: readonly Placed[];
}

type ByHost = ReadonlyMap<number, readonly Placed[]>;

interface Change {
  readonly gain: number;
  readonly choices: ReadonlyArray<readonly [Item, Choice]>;
}

const NO_CHANGE: Change = { gain: -Infinity, choices: [] };

/** Returns the placements of all instances, or undefined if it finds none within its budget. It pauses often. */
export function placeAll(problem: Problem, start: readonly PlacementRecord[]): Steps<PlacementRecord[] | undefined> {
  return new OverflowSearch(new PackingItems(problem, start)).run();
}

class OverflowSearch {
  readonly #items: PackingItems;
  readonly #budget: number;
  readonly #grouped: readonly Item[];
  readonly #random = new Xorshift();
  readonly #domains = new GroupDomains();
  readonly #placed = new Map<Item, Placed>();
  readonly #weighted = new Set<Row>();
  #evaluations = 0;
  #step = 0;
  /** The cost of the choice that `#bestOn` last returned. */
  #bestCost = 0;

  constructor(items: PackingItems) {
    this.#items = items;
    this.#grouped = items.items.filter(({ domainRules }) => domainRules.length > 0);
    this.#budget = Math.min(MAX_EVALUATIONS, EVALUATIONS_PER_ITEM_CUBED * items.items.length ** 3);
  }

  *run(): Steps<PlacementRecord[] | undefined> {
    const { items } = this.#items;
    for (const item of items) if (item.start) this.#apply([[item, this.#items.choiceOf(item.start)]]);
    for (const item of items.filter(({ start }) => !start)) {
      if (!this.#hasBudget || !this.#insert(item)) return undefined;
      yield;
    }
    const placed = [...this.#placed.values()];
    for (;;) {
      yield;
      const overflowing = placed.filter(({ choice }) => choice.rows.some(({ free }) => free < 0));
      if (overflowing.length === 0) return placed.flatMap(({ choice }) => choice.records);
      if (!this.#hasBudget) return undefined;
      this.#evaluations += placed.length;
      const byHost = groupBy(placed, ({ choice }) => choice.host);
      if (this.#grouped.length > 0 && (this.#step + 1) % STEPS_PER_FORCED_REGROUPING === 0)
        this.#apply(this.#bestRegrouping(this.#random.pick(this.#grouped), NO_CHANGE, byHost).choices);
      else this.#relieve(this.#random.pick(overflowing), byHost, overflowing);
      if (++this.#step % STEPS_PER_DECAY === 0)
        for (const row of this.#weighted) row.weight = 1 + (row.weight - 1) * DECAY;
    }
  }

  get #hasBudget(): boolean {
    return this.#evaluations + this.#items.effort < this.#budget;
  }

  #insert(item: Item): boolean {
    const choice = this.#leastOverflowing(item);
    const { choices } = choice ? { choices: [[item, choice] as const] } : this.#bestRegrouping(item, NO_CHANGE);
    this.#apply(choices);
    return choices.length > 0;
  }

  #apply(choices: Change['choices']): void {
    for (const [item, choice] of choices) {
      const old = this.#placed.get(item)?.choice;
      const placed = getOrInsert(this.#placed, item, () => ({ item, choice, tabuHost: choice.host, tabuUntil: 0 }));
      if (!old) continue;
      this.#lift(item, old);
      placed.tabuHost = old.host;
      placed.tabuUntil = this.#step + TABU_STEPS + this.#random.below(TABU_STEPS + 1);
      placed.choice = choice;
    }
    for (const [item, choice] of choices) this.#put(item, choice);
  }

  #put(item: Item, choice: Choice): void {
    load(choice, 1);
    this.#domains.enter(item, choice.host);
  }

  #lift(item: Item, choice: Choice): void {
    load(choice, -1);
    this.#domains.leave(item, choice.host);
  }

  #leastOverflowing(item: Item): Choice | undefined {
    let best: Choice | undefined;
    let bestCost = Infinity;
    const hosts = this.#domains.hostsFor(item);
    this.#evaluations += hosts.length;
    for (const host of this.#sampleOf(hosts.filter((each) => this.#domains.allows(item, each)))) {
      const choice = this.#bestOn(item, host);
      if (choice && this.#bestCost < bestCost) [best, bestCost] = [choice, this.#bestCost];
    }
    return best;
  }

  /** Makes the best change for this item's host, even at a loss. Unless it gains, the overflowing rows weigh more. */
  #relieve({ item, choice: { host, rows } }: Placed, byHost: ByHost, overflowing: readonly Placed[]): void {
    const onHost = overflowing.filter(({ choice }) => choice.host === host);
    let best = this.#bestExchange(host, byHost, onHost);
    if (best.gain <= TOLERANCE && this.#grouped.length > 0) best = this.#bestRegrouping(item, best, byHost);
    this.#apply(best.choices);
    for (const row of best.gain > TOLERANCE ? [] : rows.filter(({ free }) => free < 0)) {
      row.weight += 1;
      this.#weighted.add(row);
    }
  }

  /**
   * Tries the item on other hosts, by itself or in exchange for an item there, where that changes a group's domains.
   */
  #bestRegrouping(item: Item, toBeat: Change, byHost?: ByHost): Change {
    const placed = this.#placed.get(item);
    const host = placed?.choice.host ?? -1;
    let best = toBeat;
    for (const other of this.#sampleOf(item.hosts)) {
      if (other === host || (placed && this.#isTabu(placed, other))) continue;
      const isAllowed = this.#domains.allows(item, other);
      if (!isAllowed) best = this.#ifRegroupingBetter(new Map([[item, other]]), best);
      for (const partner of this.#sampleOf(byHost?.get(other) ?? [])) {
        this.#evaluations += 1;
        if (this.#isTabu(partner, host) || (isAllowed && this.#domains.allows(partner.item, host))) continue;
        best = this.#ifRegroupingBetter(new Map([[item, other]]).set(partner.item, host), best);
      }
    }
    return best;
  }

  /**
   * Puts some items on the given hosts, and the members that they displace, largest first, where they overflow least.
   */
  #ifRegroupingBetter(hosts: ReadonlyMap<Item, number>, best: Change): Change {
    if (!this.#hasBudget) return best;
    const moving = new Set([...hosts].flatMap(([item, host]) => [...this.#domains.movingWith(item, host)]));
    const lifted = [...moving].flatMap((item) => this.#placed.get(item) ?? []);
    const followers = [...moving].filter((item) => !hosts.has(item)).sort((a, b) => b.size - a.size);
    const choices: Array<[Item, Choice]> = [];
    let gain = unload(lifted);
    this.#evaluations += EFFORT_PER_REGROUPED * moving.size;
    for (const { item, choice } of lifted) this.#domains.leave(item, choice.host);
    for (const item of [...hosts.keys(), ...followers]) {
      const host = hosts.get(item);
      const choice = host === undefined ? this.#leastOverflowing(item) : this.#bestOn(item, host);
      gain -= choice ? costOf(choice) : Infinity;
      if (!choice || gain <= best.gain) break;
      choices.push([item, choice]);
      this.#put(item, choice);
    }
    for (const [item, choice] of choices) this.#lift(item, choice);
    for (const { item, choice } of lifted) this.#put(item, choice);
    return choices.length === moving.size ? { gain, choices } : best;
  }

  #bestExchange(host: number, byHost: ByHost, overflowing: readonly Placed[]): Change {
    const subsets = new Map<number, Placed[][]>();
    const subsetsOn = (other: number): Placed[][] =>
      getOrInsert(subsets, other, () => [[], ...this.#subsetsOf(byHost.get(other) ?? [], host)]);
    let best = NO_CHANGE;
    for (const going of this.#subsetsOf(overflowing)) {
      const { item } = going[0] as Placed;
      const saved = unload(going);
      for (const other of this.#sampleOf(this.#domains.hostsFor(item))) {
        // Within a host, an item can only take other devices or another pool.
        if (other === host && this.#items.choicesOn(item, host).length < 2) continue;
        if (going.some((placed) => this.#isTabu(placed, other))) continue;
        for (const coming of subsetsOn(other)) {
          if (other === host && coming.some((placed) => going.includes(placed))) continue;
          best = this.#ifBetter({ host, other, going, coming }, saved + unload(coming), best);
          for (const { choice } of coming) load(choice, 1);
        }
      }
      for (const { choice } of going) load(choice, 1);
    }
    return best;
  }

  /** The exchange's items are unloaded, which has `saved` this much. Returns `best` unless the exchange gains more. */
  #ifBetter({ host, other, going, coming }: Exchange, saved: number, best: Change): Change {
    const choices: Array<[Item, Choice]> = [];
    const count = going.length + coming.length;
    let gain = saved;
    for (let index = 0; index < count; index++) {
      const isGoing = index < going.length;
      const placed = (isGoing ? going[index] : coming[index - going.length]) as Placed;
      const choice = this.#bestOn(placed.item, isGoing ? other : host);
      gain -= this.#bestCost;
      if (!choice || choice === placed.choice || gain <= best.gain) break;
      choices.push([placed.item, choice]);
      load(choice, 1);
    }
    for (const [, choice] of choices) load(choice, -1);
    return choices.length === count ? { gain, choices } : best;
  }

  /** Single items and pairs, apart from those for which `destination` is tabu. */
  #subsetsOf(items: readonly Placed[], destination = -1): Placed[][] {
    const allowed = this.#sampleOf(items.filter((placed) => !this.#isTabu(placed, destination)));
    const subsets = allowed.map((placed) => [placed]);
    for (let a = 1; items.length <= MAX_ITEMS_FOR_PAIRS && a < allowed.length; a++)
      for (let b = 0; b < a; b++) subsets.push([allowed[a] as Placed, allowed[b] as Placed]);
    return subsets;
  }

  #isTabu({ tabuHost, tabuUntil }: Placed, host: number): boolean {
    return tabuHost === host && tabuUntil > this.#step;
  }

  #bestOn(item: Item, host: number): Choice | undefined {
    let best: Choice | undefined;
    this.#bestCost = Infinity;
    this.#evaluations += 1;
    if (!this.#domains.allows(item, host)) return undefined;
    for (const choice of this.#items.choicesOn(item, host)) {
      const cost = costOf(choice);
      this.#evaluations += 1;
      if (cost >= this.#bestCost) continue;
      best = choice;
      this.#bestCost = cost;
    }
    return best;
  }

  /** Evenly spaced elements, from a random one on, so that ties fall differently each time. */
  #sampleOf<Element>(all: readonly Element[]): Element[] {
    const first = this.#random.below(all.length);
    const stride = Math.max(1, Math.floor(all.length / MAX_NEIGHBOURS));
    const sample: Element[] = [];
    for (let step = 0; step < Math.min(all.length, MAX_NEIGHBOURS); step++)
      sample.push(all[(first + step * stride) % all.length] as Element);
    return sample;
  }
}

function load({ rows, amounts }: Choice, times: 1 | -1): void {
  for (let index = 0; index < rows.length; index++) (rows[index] as Row).free -= times * (amounts[index] as number);
}

/** Returns the weighted overflow that this removes. */
function unload(items: readonly Placed[]): number {
  let saved = 0;
  for (const { choice } of items) {
    load(choice, -1);
    saved += costOf(choice);
  }
  return saved;
}

/** The weighted overflow that the choice would add. */
function costOf({ rows, amounts }: Choice): number {
  let cost = 0;
  for (let index = 0; index < rows.length; index++) {
    const { free, scale, weight } = rows[index] as Row;
    const overflow = (amounts[index] as number) - Math.max(0, free);
    if (overflow > 0) cost += weight * (overflow / scale + (free >= 0 ? FIXED_COST : 0));
  }
  return cost;
}
