import type { Policy } from '@berth/contracts';
import type { Constraint, Fleet } from '@berth/fleet';
import type { Cost } from './costs/cost.ts';
import { COSTS } from './costs/index.ts';
import { strategy } from './costs/strategy.ts';

export interface Weighted {
  readonly cost: Cost;
  readonly weight: number;
}

/** Rules with a shape are applied when a ranking is made; the others, while it is walked. */
interface Rules {
  readonly constraints: readonly Constraint[];
  readonly costs: readonly Weighted[];
}

/** The rules that hold under one policy, the plugins' among them. A cost that weighs nothing is never asked. */
export interface Rulebook {
  readonly policy: Policy;
  readonly shaped: Rules;
  readonly unshaped: Rules;
  /** Every cost but the strategy, which a batch or a rebalance reckons over the fleet as a whole. */
  readonly sideCosts: readonly Weighted[];
}

export function rulebookOf({ policy, constraints }: Fleet, addedCosts: readonly Cost[]): Rulebook {
  const costs = [...COSTS, ...addedCosts]
    .map((cost) => ({ cost, weight: policy.costs[cost.name] ?? 1 }))
    .filter(({ weight }) => weight > 0);
  const rulesWith = (hasShape: boolean): Rules => ({
    constraints: constraints.filter(({ shape }) => Boolean(shape) === hasShape),
    costs: costs.filter(({ cost }) => Boolean(cost.shape) === hasShape),
  });
  const sideCosts = costs.filter(({ cost }) => cost !== strategy);
  return { policy, shaped: rulesWith(true), unshaped: rulesWith(false), sideCosts };
}
