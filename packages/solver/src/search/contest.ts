import { groupBy } from '@berth/collections';
import type { Finding, Kind, Problem, SeatRecord, Site } from '../model/problem.ts';
import { beats, byAdmission, type Score, TOLERANCE } from '../score.ts';
import { Assignment, type Host, type Seat } from './assignment.ts';
import { fill } from './fill.ts';

/** A plan this close to the bound is not worth more of the budget. */
export const CLOSE_ENOUGH = 1e-4;

/** What the methods of one search share: the best plan so far, and what is proven about the best there is. */
export class Contest {
  readonly problem: Problem;
  readonly assignment: Assignment;
  /** The kinds that fit somewhere, by priority; then those that must stay together, and the largest first. */
  readonly kinds: readonly Kind[];
  best: readonly Seat[] = [];
  score: Score;
  readonly #sites = new Map<Kind, readonly Site[]>();
  readonly #announce: (finding: Finding) => void;
  /** No plan admits more than this; and none that admits as much costs less. */
  #bound: Score;

  constructor(problem: Problem, announce: (finding: Finding) => void) {
    this.problem = problem;
    this.assignment = new Assignment(problem);
    this.score = this.assignment.score;
    this.#announce = announce;
    const admitted = [...this.score.admitted];
    let cost = 0;
    for (const kind of problem.kinds) {
      const { sites, leastCost } = this.#rankSites(kind);
      if (sites.length === 0) continue;
      this.#sites.set(kind, sites);
      admitted[kind.tier] = (admitted[kind.tier] ?? 0) + kind.jobs;
      cost += leastCost * kind.jobs * kind.count;
    }
    this.#bound = { admitted, cost };
    this.kinds = [...this.#sites.keys()].sort(
      (a, b) => a.tier - b.tier || byAffinity(a, b) || b.size - a.size,
    );
  }

  /** The order that admits the most when there is not room for all. */
  get smallestFirst(): Kind[] {
    return this.kinds.toSorted((a, b) => a.tier - b.tier || a.size * a.count - b.size * b.count);
  }

  get bound(): Score {
    return this.#bound;
  }

  get admitsTheMost(): boolean {
    return byAdmission(this.score, this.#bound) === 0;
  }

  get isSettled(): boolean {
    return this.admitsTheMost && this.score.cost - this.#bound.cost <= CLOSE_ENOUGH;
  }

  /** The sites with room for the kind before the batch, cheapest first. */
  sitesFor(kind: Kind): readonly Site[] {
    return this.#sites.get(kind) ?? [];
  }

  hostsOf({ first, hosts }: Site, most = hosts): Host[] {
    return this.assignment.hosts.slice(first, first + Math.min(hosts, most));
  }

  /**
   * Makes a plan of whichever of the seats fit, and enters it. Each priority is filled up before the next is seated,
   * so no job is ever left out for one below it.
   */
  enter(seats: readonly Seat[], order = this.kinds): void {
    const { assignment } = this;
    assignment.clear();
    const byKind = groupBy(seats, ({ kind }) => kind);
    for (const kinds of groupBy(order, ({ tier }) => tier).values()) {
      for (const kind of kinds) {
        for (const seat of byKind.get(kind) ?? [])
          if (assignment.jobsOf(kind) < kind.jobs) assignment.add(seat);
      }
      for (const kind of kinds) fill(assignment, kind, this.sitesFor(kind));
    }
    const { score } = assignment;
    if (!beats(score, this.score)) return;
    [this.best, this.score] = [assignment.allSeats, score];
    this.announce();
  }

  prove(bound: Score): void {
    if ((byAdmission(this.#bound, bound) || bound.cost - this.#bound.cost) > 0) this.#bound = bound;
  }

  announce(): void {
    const { cost } = this.score;
    const gap = this.isSettled ? 0 : (cost - this.#bound.cost) / Math.max(cost, TOLERANCE);
    const seats = this.best.map(
      ({ kind, host, option }): SeatRecord => [kind.index, host.index, option.index],
    );
    this.#announce({ seats, gap: this.admitsTheMost ? gap : undefined });
  }

  /** Costs only rise as hosts fill, so the least that an instance costs now is the least that it ever can. */
  #rankSites(kind: Kind): { sites: Site[]; leastCost: number } {
    const ranked: Array<{ site: Site; price: number }> = [];
    let leastCost = Number.POSITIVE_INFINITY;
    for (const site of this.problem.sites) {
      const host = this.assignment.hosts[site.first] as Host;
      let price = Number.POSITIVE_INFINITY;
      for (const option of site.options[kind.form] ?? [])
        price = Math.min(price, this.assignment.priceAlone(kind, host, option));
      if (price === Number.POSITIVE_INFINITY) continue;
      ranked.push({ site, price });
      leastCost = Math.min(leastCost, price - site.openingCost);
    }
    return { sites: ranked.sort((a, b) => a.price - b.price).map(({ site }) => site), leastCost };
  }
}

function byAffinity(a: Kind, b: Kind): number {
  const has = ({ members }: Kind): number => Number(members.some(({ group }) => group.policy === 'affinity'));
  return has(b) - has(a);
}
