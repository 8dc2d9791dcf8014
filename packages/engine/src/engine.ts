import type { HostEvaluation, Reason } from '@berth/api';
import {
  type Fleet,
  type Host,
  type InstanceEntity,
  type Needs,
  type Proposal,
  type Provider,
  TentativeChanges,
  usesProvider,
} from '@berth/state';
import type { Cost } from './costs/costs.ts';
import { MixTracker } from './dense/mix-tracker.ts';
import { DiagnosisCache } from './explain/diagnosis.ts';
import { bottleneckOn, evaluateHost } from './explain/evaluate-host.ts';
import { explainRefusal } from './explain/explain.ts';
import { PartialPlacement } from './multi-instance/partial-placement.ts';
import { findPlacements, placeInstances } from './multi-instance/place-instances.ts';
import { type PlacementsAndVictims, Preemptor } from './preemption/preemptor.ts';
import type { VictimCriteria } from './preemption/victim-candidates.ts';
import { SearchBudget } from './providers/search-budget.ts';
import { type RebalanceOptions, type RebalanceResult, rebalance } from './rebalance/rebalance.ts';
import { bestCandidateOn, type PlacementContext } from './scoring/candidates.ts';
import { profileOf, type SchedulingProfile } from './scoring/profile.ts';
import { HostSelector } from './selection/host-selector.ts';

type PlacementResult = { readonly placements: Proposal[] } | { readonly reason: Reason };

/**
 * What a request may use: free capacity only, capacity freed by evicting lower priorities, or capacity that any
 * instance frees when it eventually leaves (for a reservation).
 */
type CapacitySource = 'free-capacity' | 'eviction' | 'reservation';

const VICTIM_CRITERIA: Record<Exclude<CapacitySource, 'free-capacity'>, VictimCriteria> = {
  eviction: { priorityFloor: Number.NEGATIVE_INFINITY },
  // A reservation only waits for instances to leave, so all of them qualify and count as priority 0.
  reservation: { priorityFloor: 0, anyPriority: true },
};

/**
 * Chooses hosts and providers for a request, and leaves the fleet unchanged. The `find` methods return placements for
 * all `count` instances or for none. One instance is placed in these steps:
 *
 * 1. Filter: a host must pass every constraint. Add a constraint to `CONSTRAINTS` in constraints/ of @berth/state.
 * 2. Fit: a search picks the providers in the host's tree and pools that supply each demand (providers/).
 * 3. Score: the host and its picks get the weighted sum of all costs. Add a cost to `COSTS` in costs/costs.ts.
 * 4. Select: the lowest cost wins, then the first name (selection/).
 *
 * scoring/ runs steps 1 to 3. Their results are cached by the request's shape, which is all that the rules read of a
 * request, so only changed hosts are evaluated again.
 *
 * A request for several instances repeats these steps and backtracks if needed (multi-instance/). If it doesn't fit,
 * `findWithPreemption` selects victims to evict (preemption/) and `explain` says why it is refused (explain/).
 */
export class Engine {
  readonly #fleet: Fleet;
  readonly #selector = new HostSelector();
  readonly #preemptor = new Preemptor(this.#selector);
  readonly #diagnoses = new DiagnosisCache();
  readonly #pluginCosts: readonly Cost[];
  #profile: SchedulingProfile | undefined;
  readonly #mixTracker: MixTracker;

  constructor(fleet: Fleet, pluginCosts: readonly Cost[] = []) {
    this.#fleet = fleet;
    this.#pluginCosts = pluginCosts;
    this.#mixTracker = new MixTracker(fleet, () => this.#selector.clearRankings());
  }

  get profile(): SchedulingProfile {
    if (this.#profile?.policy !== this.#fleet.policy) this.#profile = profileOf(this.#fleet, this.#pluginCosts);
    return this.#profile;
  }

  /** Places in free capacity. After a conflict with another scheduler, pass `skip` to skip that many best hosts. */
  find(needs: Needs, count: number, skip = 0): Proposal[] | undefined {
    return findPlacements(this.#contextFor(needs), count, this.#selector, skip);
  }

  /** Like `find`, but returns the reason if the request doesn't fit. */
  findOrExplain(needs: Needs, count: number, skip = 0): PlacementResult {
    const placements = this.find(needs, count, skip);
    return placements ? { placements } : { reason: this.explain(needs, count) };
  }

  /** Like `find`, but if free capacity is not enough it also selects the victims that must leave. */
  findWithPreemption(needs: Needs, count: number, mode: CapacitySource, skip = 0): PlacementsAndVictims | undefined {
    const placements = this.find(needs, count, skip);
    if (placements) return { placements, victims: [] };
    const criteria = this.#victimCriteriaFor(needs, mode);
    return criteria && this.#preemptor.preempt(this.#contextFor(needs), count, criteria);
  }

  /** A cheap check before retrying a request that didn't fit: false if the `changed` hosts and pools can't help. */
  mightFitNow(needs: Needs, mode: CapacitySource, changed: readonly Provider[]): boolean {
    const context = this.#contextFor(needs);
    const criteria = this.#victimCriteriaFor(needs, mode);
    // A change to a group member, to a pool, or to anything that a plugin rule without a shape reads, can make an
    // unchanged host feasible.
    const readsAnything = context.profile.perRequest.constraints.some(({ appliesTo }) => !appliesTo);
    if (readsAnything || needs.memberships.some(({ soft }) => !soft)) return changed.length > 0;
    const anyPoolMayServe = needs.demands.some(({ amounts }) => amounts.length === 0);
    return changed.some(({ name, supplies }) => {
      const host = this.#fleet.hosts.get(name);
      if (!host)
        return anyPoolMayServe || [...needs.totals.keys()].some((resourceClass) => supplies.has(resourceClass));
      return bestCandidateOn(host, context) || (criteria && this.#preemptor.mightPreemptOn(host, context, criteria));
    });
  }

  /** Explains why `find` returns nothing. This may scan every host. */
  explain(needs: Needs, count: number): Reason {
    const context = this.#contextFor(needs);
    return PartialPlacement.run(context, (partial) => {
      placeInstances(partial, count, this.#selector, 0);
      const diagnosis = this.#diagnoses.of(this.#selector.tableFor(context), context);
      return explainRefusal(diagnosis, context, partial.size, count);
    });
  }

  evaluateHost(host: Host, needs: Needs): HostEvaluation {
    return evaluateHost(host, this.#contextFor(needs));
  }

  /** The constraint or resource class that a full host runs out of; undefined if the host could never fit. */
  bottleneckOn(host: Host, needs: Needs): string | undefined {
    return bottleneckOn(host, this.#contextFor(needs));
  }

  /**
   * Records a request for the `dense` strategy, which predicts future requests from recent ones. Call it after
   * deciding, so that a dry run gets the same answer.
   */
  observe(needs: Needs, count: number): void {
    this.#mixTracker.observe(needs.definition, count);
  }

  /** Finds another host for an instance. The instance keeps its pools if they also serve the new host. */
  findDestination(instance: InstanceEntity, needs: Needs, skip = 0): Proposal | undefined {
    return this.#asIfDeparted(instance, needs, (leaving) =>
      PartialPlacement.run(this.#contextFor(leaving), (partial) => {
        const candidate = this.#selector.select(partial.context, skip);
        const otherPools = candidate?.host.pools.filter(({ name }) => !usesProvider(instance, name));
        if (candidate && !partial.addOnHost(candidate.host, otherPools)) partial.addCandidate(candidate);
        return partial.proposals.map((proposal) => ({ ...proposal, instance: instance.instance }))[0];
      }),
    );
  }

  explainNoDestination(instance: InstanceEntity, needs: Needs): Reason {
    return this.#asIfDeparted(instance, needs, (leaving) => this.explain(leaving, 1));
  }

  rebalance(options: RebalanceOptions): RebalanceResult {
    return rebalance(options, this.#fleet, this.profile, (instance, needs) => this.findDestination(instance, needs));
  }

  #asIfDeparted<Result>(instance: InstanceEntity, needs: Needs, work: (leaving: Needs) => Result): Result {
    return TentativeChanges.whatIf(this.#fleet, (tentative) => {
      tentative.removeForMove(instance);
      return work({ ...needs, sourceHost: instance.host });
    });
  }

  #victimCriteriaFor({ rank }: Needs, mode: CapacitySource): VictimCriteria | undefined {
    if (mode === 'free-capacity') return undefined;
    const hasVictims = this.#fleet.policy.preemption && this.#fleet.hasPreemptibleBelow(rank.priority);
    return mode === 'reservation' || hasVictims ? VICTIM_CRITERIA[mode] : undefined;
  }

  #contextFor(needs: Needs): PlacementContext {
    return {
      needs,
      fleet: this.#fleet,
      profile: this.profile,
      budget: new SearchBudget(),
      mix: this.#mixTracker.snapshot(),
    };
  }
}
