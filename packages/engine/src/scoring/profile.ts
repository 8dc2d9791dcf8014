import type { Policy } from '@berth/api';
import { ANY_REQUEST, type Constraint, type Fleet, type Host, type Needs } from '@berth/state';
import { shardCost, shardWeightOf } from '../costs/contention.ts';
import { COSTS, type Cost } from '../costs/costs.ts';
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
  /** The result is the same for every request, and valid until the host changes. */
  readonly anyRequest: RuleSet;
  /** The result depends on the request shape but not on usage, and is valid until the host's tree is rebuilt. */
  readonly steady: RuleSet;
  /** The result depends on the request shape, and is valid until the host changes. */
  readonly volatile: RuleSet;
  /** The union of `anyRequest`, `steady` and `volatile`. */
  readonly cacheable: RuleSet;
  /** The rules without a shape, which are evaluated for every request. */
  readonly perRequest: RuleSet;
  /** All costs except strategy and shard. The solver and rebalancing compute the strategy over the whole fleet. */
  readonly nonStrategyCosts: readonly WeightedCost[];
}

type Rule = Pick<Cost, 'shape' | 'steady'>;

export function profileOf({ policy, constraints }: Fleet, pluginCosts: readonly Cost[]): SchedulingProfile {
  const costs = [...COSTS, ...pluginCosts]
    .map((cost) => ({ cost, weight: policy.costs[cost.name] ?? 1 }))
    .filter(({ weight }) => weight > 0)
    .concat({ cost: shardCost, weight: shardWeightOf(policy) });
  const rulesWhere = (predicate: (rule: Rule) => unknown): RuleSet => ({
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

/** Filters, then scores: the weighted sum of the `ofHost` costs, or infinity if a constraint rejects the host. */
export function scoreHost({ constraints, costs }: RuleSet, host: Host, needs: Needs, fleet: Fleet): number {
  for (const constraint of constraints) if (!constraint.admits(host, needs, fleet)) return Number.POSITIVE_INFINITY;
  let sum = 0;
  for (const { cost, weight } of costs) sum += weight * (cost.ofHost?.(host, needs, fleet) ?? 0);
  return sum;
}

/** Scores that differ only by floating-point error must tie, so that the host name decides. */
const RESOLUTION = 2 ** 36;

/** The weighted costs of the host's side of a split, not yet rounded. */
export interface PartialScore {
  readonly ofHost: number;
  readonly ofPicks: number;
  readonly policy: Policy;
}

/**
 * The picks in the tree and in pools are rounded as one sum, so a host that uses a pool ties with a host that has the
 * same capacity locally. `ofHost` is not rounded, because some of its costs are far finer than the resolution.
 */
export function totalScoreOf({ ofHost, ofPicks, policy }: PartialScore, poolCost = 0): number {
  return ofHost + roundTo(roundingStepOf(policy), ofPicks + poolCost);
}

/** The step shrinks with the strategy's weight, so the strategy still decides when it only serves to break ties. */
export function roundingStepOf({ costs }: Policy): number {
  return Math.max(costs.strategy, Number.EPSILON) / RESOLUTION;
}

export function roundTo(step: number, cost: number): number {
  return Math.round(cost / step) * step;
}
