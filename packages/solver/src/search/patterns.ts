import { groupBy } from '@berth/collections';
import type { Highs } from 'highs';
import type { Problem, Site } from '../model/problem.ts';
import { TOLERANCE } from '../score.ts';
import { now, partWayTo } from '../time.ts';
import type { Host, Seat } from './assignment.ts';
import type { Contest } from './contest.ts';
import { costOf, Master, type Pattern, type Relaxation } from './master.ts';
import { Pricing } from './pricing.ts';
import { Random } from './random.ts';

/** Knapsack steps for one site at first; and for all sites, once that finds nothing more at the root. */
const QUICK_STEPS = 20_000;
const MOST_STEPS = 3_000_000;
const SMOOTHING = 0.7;
const MOST_CLASSES = 8;
const ROOT_SHARE = 0.5;
const ROUNDS_IN_A_DIVE = 2;
const MOST_DIVES = 30;
const MOST_PATTERNS = 20_000;

type Use = readonly [pattern: Pattern, hosts: number];

/**
 * Column generation over sites, and then dives: settle on the patterns that the relaxation uses most, and solve
 * again for the rest. It sees neither evenness nor most group rules, so its bound holds but its plans need entering.
 */
export function packPatterns(contest: Contest, highs: Highs, deadline: number): void {
  highs.withModel((model) => {
    const master = new Master(contest.problem, contest.kinds, highs, model);
    for (const pattern of patternsIn(contest.best)) master.add(pattern);
    const search = new PatternSearch(contest, master, deadline);
    if (!contest.problem.spreads) search.boundByVolume();
    search.solveRoot();
    for (let dive = 0; dive < MOST_DIVES && now() < deadline && !search.isDone; dive++) search.dive(dive > 0);
  });
}

class PatternSearch {
  readonly #contest: Contest;
  readonly #master: Master;
  readonly #pricing: Pricing;
  readonly #deadline: number;
  readonly #random = new Random();
  readonly #roundUp: (cost: number) => number;

  constructor(contest: Contest, master: Master, deadline: number) {
    this.#contest = contest;
    this.#master = master;
    this.#pricing = new Pricing(contest, master);
    this.#deadline = deadline;
    const step = costStepOf(contest.problem);
    this.#roundUp = (cost) => (step ? Math.ceil(cost / step - 1e-3) * step : cost);
  }

  /** Under `spread` the patterns only serve to admit more. */
  get isDone(): boolean {
    const contest = this.#contest;
    return contest.isSettled || (contest.problem.spreads && contest.admitsTheMost);
  }

  /** Prices the instances by one class at a time, which proves how many hosts their sheer volume needs. */
  boundByVolume(): void {
    const { kinds, score } = this.#contest;
    const classes = Math.min(MOST_CLASSES, kinds[0]?.shares.length ?? 0);
    for (let place = 0; place < classes && now() < this.#deadline; place++)
      this.#priceAtRoot(
        this.#master.dualsBy(({ shares }) => shares[place] ?? 0, score.cost),
        0,
      );
  }

  solveRoot(): void {
    const [contest, master] = [this.#contest, this.#master];
    const end = partWayTo(this.#deadline, ROOT_SHARE);
    let steps = QUICK_STEPS;
    let steady = master.dualsBy(({ size }) => size, contest.admitsTheMost ? contest.score.cost : 0);
    while (now() < end && master.size < MOST_PATTERNS && !this.isDone) {
      const root = master.solve(this.#deadline);
      if (!root) return;
      // The duals swing from round to round. Patterns for their running mean last longer.
      steady = steady.map((dual, row) => SMOOTHING * dual + (1 - SMOOTHING) * (root.duals[row] as number));
      const added = this.#priceAtRoot(steady, steps) || this.#priceAtRoot(root.duals, steps);
      if (contest.bound.cost >= this.#roundUp(root.cost) - TOLERANCE) return;
      if (added === 0) steps *= 10;
      if (added === 0 && steps * contest.problem.sites.length > MOST_STEPS) return;
    }
  }

  /** A later dive strays at random, and gives up as soon as it can't beat the best plan. */
  dive(strays: boolean): void {
    const settled: Use[] = [];
    let spent = 0;
    this.#master.reset();
    for (let relaxation = this.#relax(0); relaxation?.uses.length; ) {
      if (strays && !this.#couldWin(spent + relaxation.cost)) return;
      const { uses } = relaxation;
      for (const [pattern, hosts] of this.#choose(uses, strays)) {
        this.#master.commit(pattern, hosts);
        spent += hosts * costOf(pattern);
        settled.push([pattern, hosts]);
      }
      this.#master.retireSurplus();
      for (const [pattern] of uses) this.#master.addTrimmed(pattern);
      relaxation = this.#relax(ROUNDS_IN_A_DIVE);
      if (!relaxation) settled.push(...roundedRest(uses));
    }
    this.#contest.enter(seatsOf(settled, this.#contest));
  }

  /** Gives the number of new patterns. */
  #priceAtRoot(duals: Float64Array, steps: number): number {
    const { added, bound } = this.#pricing.round(this.#master.pricesOf(duals), steps);
    this.#contest.prove({ admitted: this.#contest.bound.admitted, cost: this.#roundUp(bound) });
    return added;
  }

  #couldWin(cost: number): boolean {
    return !this.#contest.admitsTheMost || this.#roundUp(cost) < this.#contest.score.cost - TOLERANCE;
  }

  #relax(rounds: number): Relaxation | undefined {
    for (let round = 0; now() < this.#deadline; round++) {
      const relaxation = this.#master.solve(this.#deadline);
      if (!relaxation || round === rounds || this.#master.size >= MOST_PATTERNS) return relaxation;
      if (this.#pricing.round(this.#master.pricesOf(relaxation.duals), QUICK_STEPS).added === 0)
        return relaxation;
    }
    return undefined;
  }

  /** All whole uses; or else one host for the pattern that comes closest to one. */
  #choose(uses: readonly Use[], strays: boolean): Use[] {
    const whole = uses
      .map(([pattern, hosts]): Use => [pattern, Math.floor(hosts + TOLERANCE)])
      .filter(([, hosts]) => hosts > 0);
    if (whole.length > 0) return whole;
    const [closest] = byUse(
      uses.map(([pattern, hosts]) => [pattern, strays ? hosts * (1 + this.#random.next()) : hosts]),
    );
    return [[(closest as Use)[0], 1]];
  }
}

/** When time is up, the last relaxation still knows better than nothing. */
function roundedRest(uses: readonly Use[]): Use[] {
  return byUse(uses).flatMap(([pattern, hosts]): Use[] => (hosts % 1 > 0.5 ? [[pattern, 1]] : []));
}

function byUse(uses: readonly Use[]): Use[] {
  return uses.toSorted(([, a], [, b]) => b - a);
}

/** What every plan's cost is a multiple of, when hosts in use are all that costs; otherwise 0. */
function costStepOf({ sites, kinds, spreads }: Problem): number {
  const isFree = (cost: number): boolean => cost === 0 || cost === Number.POSITIVE_INFINITY;
  const onlyHostsCost =
    !spreads &&
    kinds.every(({ members }) => members.every(({ group }) => isFree(group.weight))) &&
    sites.every(({ costs }) => costs.every(isFree)) &&
    [...new Set(sites.map(({ options }) => options))].flat(2).every(({ cost }) => cost === 0);
  return onlyHostsCost ? sites.reduce((most, { openingCost }) => Math.max(most, openingCost), 0) : 0;
}

function patternsIn(seats: readonly Seat[]): Pattern[] {
  return [...groupBy(seats, ({ host }) => host)].map(([{ site }, own]) => ({
    site,
    contents: [...groupBy(own, ({ kind, option }) => `${kind.index} ${option.index}`).values()].map(
      (same) => {
        const { kind, option } = same[0] as Seat;
        return [kind, option, same.length];
      },
    ),
  }));
}

function seatsOf(uses: readonly Use[], contest: Contest): Seat[] {
  const taken = new Map<Site, number>();
  const seats: Seat[] = [];
  for (const [{ site, contents }, hosts] of uses) {
    const from = taken.get(site) ?? 0;
    taken.set(site, from + hosts);
    for (let copy = from; copy < Math.min(from + hosts, site.hosts); copy++) {
      const host = contest.assignment.hosts[site.first + copy] as Host;
      for (const [kind, option, copies] of contents) {
        for (let left = copies; left > 0; left--) seats.push({ kind, host, option });
      }
    }
  }
  return seats;
}
