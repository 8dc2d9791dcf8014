import type { Policy } from '@berth/api';
import { ANY_REQUEST, type Constraint, type Fleet, type Host, type Needs } from '@berth/state';
import { COSTS, type Cost } from '../costs/costs.ts';
import { shardCost, shardWeightOf } from '../costs/shard.ts';
import { spareCost } from '../costs/spare.ts';
import { strategyCost } from '../costs/strategy.ts';

interface WeightedCost {
  readonly cost: Cost;
  readonly weight: number;
}

export interface RuleSet {
  readonly constraints: readonly Constraint[];
  readonly costs: readonly WeightedCost[];
}

/** One policy's constraints and non-zero costs, grouped by how long a rule's result for a host can be cached. */
export interface SchedulingProfile {
  readonly policy: Policy;
  /**
   * All requests share one result, which is valid until the host changes. It is a best case, computed for the first
   * position in the wait queue, so these rules run again for the actual request on each candidate host.
   */
  readonly anyRequest: RuleSet;
  /** Cached for each request shape until the host's tree is rebuilt. These rules ignore usage and status. */
  readonly steady: RuleSet;
  /** Cached for each request shape until the host changes in any way, such as by gaining an instance. */
  readonly volatile: RuleSet;
  /** The union of `anyRequest`, `steady` and `volatile`. */
  readonly cacheable: RuleSet;
  /** The rules without a shape, which are evaluated for every request. */
  readonly perRequest: RuleSet;
  /** All costs except strategy and shard. The solver and rebalancing compute the strategy over the whole fleet. */
  readonly nonStrategyCosts: readonly WeightedCost[];
}

type CacheHints = Pick<Cost, 'shape' | 'steady'>;

export function profileOf({ policy, constraints }: Fleet, pluginCosts: readonly Cost[]): SchedulingProfile {
  const costs = [...COSTS, ...pluginCosts]
    .map((cost) => ({ cost, weight: policy.costs[cost.name] ?? 1 }))
    .filter(({ cost, weight }) => weight > 0 && (cost !== spareCost || policy.spare))
    .concat({ cost: shardCost, weight: shardWeightOf(policy) });
  const rulesWhere = (predicate: (rule: CacheHints) => unknown): RuleSet => ({
    constraints: constraints.filter(predicate),
    costs: costs.filter(({ cost }) => predicate(cost)),
  });
  return {
    policy,
    anyRequest: rulesWhere(({ shape }) => shape === ANY_REQUEST),
    steady: rulesWhere(({ shape, steady }) => shape && steady && shape !== ANY_REQUEST),
    volatile: rulesWhere(({ shape, steady }) => shape && !steady && shape !== ANY_REQUEST),
    cacheable: rulesWhere(({ shape }) => shape),
    perRequest: rulesWhere(({ shape }) => !shape),
    nonStrategyCosts: costs.filter(({ cost }) => cost !== strategyCost && cost !== shardCost),
  };
}

/** Returns the weighted sum of the `ofHost` costs, or infinity if a constraint rejects the host. */
export function filterAndScore({ constraints, costs }: RuleSet, host: Host, needs: Needs, fleet: Fleet): number {
  for (const constraint of constraints) if (!constraint.admits(host, needs, fleet)) return Number.POSITIVE_INFINITY;
  let sum = 0;
  for (const { cost, weight } of costs) sum += weight * (cost.ofHost?.(host, needs, fleet) ?? 0);
  return sum;
}

/** Costs that differ only by floating-point error must tie, so that the host name decides. */
const RESOLUTION = 2 ** 36;

/** The weighted costs of the host's side of a split, not yet rounded. */
export interface PartialCost {
  readonly ofHost: number;
  readonly ofPicks: number;
  readonly policy: Policy;
}

/**
 * The picks in the tree and in pools are rounded as one sum, so a host that uses a pool ties with a host that has the
 * same capacity locally. `ofHost` is not rounded, because some of its costs are far finer than the resolution.
 */
export function roundedCostOf({ ofHost, ofPicks, policy }: PartialCost, poolCost = 0): number {
  return ofHost + roundTo(roundingStepOf(policy), ofPicks + poolCost);
}

/** The step shrinks with the strategy's weight, so the strategy still decides when it only serves to break ties. */
export function roundingStepOf({ costs }: Policy): number {
  return Math.max(costs.strategy, Number.EPSILON) / RESOLUTION;
}

export function roundTo(step: number, cost: number): number {
  return Math.round(cost / step) * step;
}
