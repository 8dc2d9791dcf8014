import type { Host } from '@berth/state';
import { softAffinityHostsOf } from '../costs/preferences.ts';
import { strategyAndShardWeightOf } from '../costs/shard.ts';
import {
  applyPerRequestRules,
  bestCandidateOn,
  byCost,
  type Candidate,
  type PlacementContext,
  shapeKeyOf,
} from '../scoring/candidates.ts';
import { HostTable } from './host-table.ts';
import { Ranking } from './ranking.ts';
import { ShapeCache } from './shape-cache.ts';

const RANKING_BYTES = 256e6;
/** If a constraint lists the only hosts it admits, up to this many are evaluated directly, without the ranking. */
const MAX_SHORTLIST = 256;

/** Selects the best host for one instance, using a cached ranking for each request shape. */
export class HostSelector {
  readonly #rankings = new ShapeCache<Ranking>(RANKING_BYTES);
  #table: HostTable | undefined;

  /** Returns the cheapest candidate, or one up to `skip` places after it that only the strategy or shard puts there. */
  select(context: PlacementContext, skip = 0): Candidate | undefined {
    const kept: Candidate[] = [];
    const consider = (ranked: Candidate | undefined): Candidate | undefined => {
      const candidate = ranked && applyPerRequestRules(ranked, context);
      if (candidate) kept.splice(kept.findLastIndex((other) => byCost(other, candidate) < 0) + 1, 0, candidate);
      if (kept.length > skip + 1) kept.pop();
      return candidate;
    };
    // A soft affinity group's own hosts may be far down the ranking, so they are evaluated first.
    const group = softAffinityHostsOf(context.needs, context.fleet, MAX_SHORTLIST);
    for (const host of group?.hosts ?? []) consider(bestCandidateOn(host, context));
    for (const ranked of this.#rankedCandidates(context)) {
      if (group?.hosts.has(ranked.host)) continue;
      // Per-request rules only add cost, so neither this candidate nor a later one can cost less.
      const bound = group ? { ...ranked, cost: ranked.cost + group.costElsewhere } : ranked;
      const worst = kept[skip];
      if (worst && byCost(worst, bound) <= 0) break;
      const candidate = consider(ranked);
      if (candidate?.cost === bound.cost && kept[skip] === candidate) break;
    }
    if (kept.length < 2) return kept[0];
    const limit = (kept[0] as Candidate).cost + strategyAndShardWeightOf(context.fleet.policy);
    return kept.findLast(({ cost }) => cost <= limit);
  }

  /** Returns every feasible candidate, cheapest first. */
  rankAll(context: PlacementContext): Candidate[] {
    return [...this.#rankedCandidates(context)]
      .flatMap((candidate) => applyPerRequestRules(candidate, context) ?? [])
      .sort(byCost);
  }

  clearRankings(): void {
    this.#rankings.clear();
  }

  /** Candidates in order of cost, before the per-request rules are applied. */
  #rankedCandidates(context: PlacementContext): Iterable<Candidate> {
    const shortlist = shortlistOf(context);
    if (shortlist) return shortlist.flatMap((host) => bestCandidateOn(host, context) ?? []).sort(byCost);
    const table = this.tableFor(context);
    return this.#rankings.get(shapeKeyOf(context), () => new Ranking(table)).inOrder(context);
  }

  tableFor({ fleet, profile }: PlacementContext): HostTable {
    if (this.#table?.catchUp(profile)) return this.#table;
    this.#rankings.clear();
    this.#table = new HostTable(fleet, profile);
    return this.#table;
  }
}

function shortlistOf({ needs, fleet, profile }: PlacementContext): readonly Host[] | undefined {
  for (const constraint of profile.perRequest.constraints) {
    const hosts = constraint.candidates?.(needs, fleet);
    if (hosts && hosts.length <= MAX_SHORTLIST) return hosts;
  }
  return undefined;
}
