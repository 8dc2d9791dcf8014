// Tries every plan. It checks feasibility with `firstViolation`, and computes the costs as documented.

import type { Batch, Job, Plan } from '@berth/engine';
import {
  type Fleet,
  firstViolation,
  type Host,
  isInUse,
  type Needs,
  type Pick,
  type Proposal,
  proposalOf,
} from '@berth/state';
import { priorityOf } from './batches.ts';

export interface Objective {
  /** The number of admitted jobs at each priority, highest first. */
  readonly admitted: readonly number[];
  readonly cost: number;
}

/** Positive if `a` is better. */
export function compare(a: Objective, b: Objective): number {
  return a.admitted.map((jobs, tier) => jobs - (b.admitted[tier] ?? 0)).find(Boolean) ?? b.cost - a.cost;
}

/** Throws if the plan violates a constraint. */
export function objectiveOf(batch: Batch, plan: Plan): Objective {
  const { fleet, jobs } = batch;
  const releases: Array<() => void> = [];
  let cost = -strategyCost(batch);
  jobs.forEach(({ needs, count }, index) => {
    if (plan[index] && plan[index].length !== count) throw new Error(`job ${index} is placed in part`);
    for (const proposal of plan[index] ?? []) {
      const violation = firstViolation(proposal, needs, fleet);
      if (violation) throw new Error(`job ${index} breaks ${violation}`);
      cost += hostCost(fleet.hosts.get(proposal.host) as Host, needs, fleet);
      releases.push(fleet.addTentatively(proposal, needs.memberships));
    }
  });
  cost += strategyCost(batch);
  for (const release of releases.reverse()) release();
  const priorities = [...new Set(jobs.map(priorityOf))];
  const admitted = jobs.filter((_, index) => plan[index]).map(priorityOf);
  return {
    admitted: priorities.map((priority) => admitted.filter((each) => each === priority).length),
    cost,
  };
}

export function bestObjective(batch: Batch): Objective {
  const plans: Plan[] = [];
  const extend = (plan: Plan): void => {
    const job = batch.jobs[plan.length];
    if (!job) return void plans.push(plan);
    extend([...plan, undefined]);
    forEachPlacement(job, [], batch.fleet, (proposals) => extend([...plan, proposals]));
  };
  extend([]);
  return plans.map((plan) => objectiveOf(batch, plan)).reduce((best, next) => (compare(next, best) > 0 ? next : best));
}

function forEachPlacement(job: Job, placed: Proposal[], fleet: Fleet, visit: (proposals: Proposal[]) => void): void {
  if (placed.length === job.count) return void visit(placed);
  for (const host of fleet.hosts.values()) {
    const proposals = allPicks(host, job.needs).map((picks) => proposalOf(placed.length, host, picks));
    const valid = proposals.filter((proposal) => !firstViolation(proposal, job.needs, fleet));
    const keyOf = ({ allocations }: Proposal): string => JSON.stringify(Object.entries(allocations).sort());
    for (const proposal of new Map(valid.map((each) => [keyOf(each), each])).values()) {
      const release = fleet.addTentatively(proposal, job.needs.memberships);
      forEachPlacement(job, [...placed, proposal], fleet, visit);
      release();
    }
  }
}

function allPicks({ providers, pools }: Host, { demands }: Needs): Pick[][] {
  let all: Pick[][] = [[]];
  for (const demand of demands.flatMap((each) => Array.from({ length: each.count }, () => each))) {
    const able = [...providers, ...pools].filter(({ supplies }) =>
      demand.amounts.every(([name]) => supplies.has(name)),
    );
    all = all.flatMap((picks) => able.map((provider) => [...picks, { demand, provider }]));
  }
  return all;
}

function hostCost(host: Host, { definition, memberships }: Needs, fleet: Fleet): number {
  const { costs } = fleet.policy;
  const distances = (definition.near ?? []).map((pool) => (pool === `pool-${host.topology.get('rack')}` ? 1 : 3));
  const missing = (definition.capabilities?.prefer ?? []).map((name) => Number(!host.root.capabilities.has(name)));
  const violations = memberships
    .filter(({ soft }) => soft)
    .map((rule) => {
      const members = fleet.groups.violations(rule, host);
      if (members === Infinity) return rule.policy === 'affinity' ? 1 : 1000;
      return members === 0 ? 0 : 1 / 2 + (members - 1) / 4;
    });
  return (costs.near * mean(distances)) / 3 + costs.prefer * mean(missing) + costs.group * mean(violations);
}

function strategyCost({ fleet, jobs }: Batch): number {
  const hosts = [...fleet.hosts.values()];
  if (fleet.policy.strategy === 'pack') return hosts.filter(isInUse).length;
  const classes = [...new Set(jobs.flatMap(({ needs }) => [...needs.totals.keys()]))];
  return mean(
    classes.map((name) => {
      const largest = Math.max(...jobs.map(({ needs }) => needs.totals.get(name) ?? 0));
      const squares = [...hosts, ...fleet.pools.values()].map(({ providers }) => {
        const capacity = sum(providers.map(({ supplies }) => supplies.get(name)?.capacity ?? 0));
        return sum(providers.map(({ used }) => used.get(name) ?? 0)) ** 2 / Math.max(1, capacity);
      });
      return sum(squares) / (2 * largest);
    }),
  );
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function mean(numbers: readonly number[]): number {
  return sum(numbers) / Math.max(1, numbers.length);
}
