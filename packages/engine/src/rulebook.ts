import type { Policy } from '@berth/contracts';
import { ANY_REQUEST, type Constraint, type Fleet, type Host, type Needs } from '@berth/fleet';
import type { Cost } from './costs/cost.ts';
import { COSTS } from './costs/index.ts';
import { strategy } from './costs/strategy.ts';
import { turf, weightOfTurf } from './costs/turf.ts';

interface Weighted {
  readonly cost: Cost;
  readonly weight: number;
}

export interface Rules {
  readonly constraints: readonly Constraint[];
  readonly costs: readonly Weighted[];
}

/** The rules that hold under one policy, by how long an answer lasts. A cost that weighs nothing is never asked. */
export interface Rulebook {
  readonly policy: Policy;
  /** The same for every request, until the host changes. */
  readonly universal: Rules;
  /** The same for one shape of request, until the host's tree is worked out anew. */
  readonly steady: Rules;
  /** The same for one shape of request, until the host changes. */
  readonly fickle: Rules;
  /** The three above. */
  readonly shaped: Rules;
  /** Asked for every request. */
  readonly unshaped: Rules;
  /** The policy's costs but the strategy, which a batch or a rebalance reckons over the fleet as a whole. */
  readonly sideCosts: readonly Weighted[];
}

type Rule = Pick<Cost, 'shape' | 'steady'>;

export function rulebookOf({ policy, constraints }: Fleet, addedCosts: readonly Cost[]): Rulebook {
  const costs = [...COSTS, ...addedCosts]
    .map((cost) => ({ cost, weight: policy.costs[cost.name] ?? 1 }))
    .filter(({ weight }) => weight > 0)
    .concat({ cost: turf, weight: weightOfTurf(policy) });
  const rulesThat = (belong: (rule: Rule) => unknown): Rules => ({
    constraints: constraints.filter(belong),
    costs: costs.filter(({ cost }) => belong(cost)),
  });
  return {
    policy,
    universal: rulesThat(({ shape }) => shape === ANY_REQUEST),
    steady: rulesThat(({ shape, steady }) => shape && steady),
    fickle: rulesThat(({ shape, steady }) => shape && !steady && shape !== ANY_REQUEST),
    shaped: rulesThat(({ shape }) => shape),
    unshaped: rulesThat(({ shape }) => !shape),
    sideCosts: costs.filter(({ cost }) => cost !== strategy && cost !== turf),
  };
}

/** What the rules charge for the host itself; infinite if one of them bars it. */
export function priceBy({ constraints, costs }: Rules, host: Host, needs: Needs, fleet: Fleet): number {
  for (const constraint of constraints)
    if (!constraint.admits(host, needs, fleet)) return Number.POSITIVE_INFINITY;
  let sum = 0;
  for (const { cost, weight } of costs) sum += weight * (cost.ofHost?.(host, needs, fleet) ?? 0);
  return sum;
}
