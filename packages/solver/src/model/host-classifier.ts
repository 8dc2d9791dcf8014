import { canonicalJson } from '@berth/api';
import { getOrInsert, groupBy } from '@berth/base';
import type { Batch, Plan } from '@berth/engine';
import type { Host, Needs } from '@berth/state';
import type { BatchStrategy } from '../plan/batch-strategy.ts';
import { constraintsOf, costsOf, ownShardFirst, type SolverRule } from '../plan/rules.ts';
import { type CapacityRow, type HostClass, TOLERANCE } from '../search/problem.ts';
import { MAX_BLOCKING_MS, now } from '../time/deadline.ts';
import { HostTemplate, hardwareKeyOf, PoolRows, type RowContext } from './host-template.ts';

/** The time it takes to model one host, and the fraction of the budget that modelling may use. */
const MS_PER_HOST = 0.01;
const MS_PER_HOST_AND_SHAPE = 0.0001;
const BUDGET_SHARE = 0.3;
const MIN_HOSTS = 1000;
const MAX_HOSTS = 30_000;

export interface TemplatedHost {
  readonly host: Host;
  readonly template: HostTemplate;
}

interface MeasuredHost extends TemplatedHost {
  readonly position: number;
  readonly rows: readonly CapacityRow[];
  readonly openingCost: number;
}

/** Returns all hosts or, if the budget is too small for that, the greedy plan's hosts and a uniform sample. */
export function hostsToModel(batch: Batch, greedy: Plan, shapes: number): Host[] {
  const { fleet, budgetMs } = batch;
  const allowedMs = Math.min(budgetMs * BUDGET_SHARE, MAX_BLOCKING_MS / 2);
  const affordable = allowedMs / (MS_PER_HOST + shapes * MS_PER_HOST_AND_SHAPE);
  const stride = Math.ceil(fleet.hosts.size / Math.min(Math.max(affordable, MIN_HOSTS), MAX_HOSTS));
  const used = new Set(greedy.flatMap((proposals) => proposals?.map(({ host }) => host) ?? []));
  const hosts = [...fleet.hosts.values()].filter(({ name }, index) => index % stride === 0 || used.has(name));
  return ownShardFirst(hosts, batch);
}

/** Evaluates the rules on every host, and groups the hosts that are equivalent for this batch into host classes. */
export class HostClassifier {
  readonly pools = new PoolRows();
  readonly #hosts: readonly TemplatedHost[];
  readonly #templates: readonly HostTemplate[];
  readonly #costs: readonly SolverRule[];
  readonly #ruleCosts: RuleCostCache;
  readonly #optionSets = new Map<string, number | undefined>();
  readonly #deadline: number;

  constructor(batch: Batch, hosts: readonly Host[], strategy: BatchStrategy) {
    const { jobs, fleet, budgetMs } = batch;
    this.#deadline = now() + Math.min(budgetMs, MAX_BLOCKING_MS);
    // The soft group cost depends on the other placements, so the model computes it itself.
    this.#costs = costsOf(batch).filter(({ name }) => name !== 'group');
    this.#ruleCosts = new RuleCostCache(hosts, [...constraintsOf(fleet), ...this.#costs]);
    const hasParts = jobs.some(({ needs }) => needs.definition.parts);
    // A plugin's `ofPicks` may read any property of a provider, so then no two hosts can share a template.
    const isEachUnique = this.#costs.some(({ name, ofPicks }) => ofPicks && name !== 'prefer' && name !== 'numaNodes');
    const templates = new Map<string, HostTemplate>();
    this.#hosts = hosts.map((host) => {
      const key = isEachUnique ? host.name : hardwareKeyOf(host, strategy, hasParts);
      return { host, template: getOrInsert(templates, key, () => new HostTemplate(host, strategy, this.pools)) };
    });
    this.#templates = [...templates.values()];
  }

  /** Returns undefined for a request that can't be modelled, and for every request after the deadline. */
  evaluate(needs: Needs): { optionSet: number; jobCosts: HostCosts } | undefined {
    if (now() > this.#deadline) return undefined;
    try {
      const optionSet = this.#optionSetOf(needs);
      return optionSet === undefined ? undefined : { optionSet, jobCosts: this.#ruleCosts.of(needs) };
    } catch {
      // A plugin that throws fails only this request, later on the greedy path.
      return undefined;
    }
  }

  /** Returns the host classes, and the hosts in the order of their indexes in the model. */
  classify(
    hostCosts: readonly HostCosts[],
    rowContext: RowContext,
  ): { hostClasses: HostClass[]; hosts: TemplatedHost[] } {
    const hosts: TemplatedHost[] = [];
    const hostClasses = this.#groupEquivalent(rowContext).map((equivalent, index): HostClass => {
      const { position, rows, openingCost, template } = equivalent[0] as MeasuredHost;
      const first = hosts.length;
      for (const host of equivalent) hosts.push(host);
      const costs = new Float64Array(hostCosts.map((jobCosts) => costOn(position, jobCosts)));
      return { index, first, hostCount: equivalent.length, openingCost, rows, options: template.options, costs };
    });
    return { hostClasses, hosts };
  }

  #groupEquivalent(rowContext: RowContext): MeasuredHost[][] {
    const measured = this.#hosts.map(({ host, template }, position): MeasuredHost => {
      const rows = template.rowsOf(host, rowContext);
      return { host, template, position, rows, openingCost: rowContext.strategy.openingCost(host) };
    });
    const stateOf = ({ rows, openingCost }: MeasuredHost): string =>
      rows.reduce(
        (state, { free, linear, quadratic }) => `${state} ${free} ${linear} ${quadratic}`,
        String(openingCost),
      );
    let groups = [...groupBy(measured, ({ template }) => template).values()].flatMap((sameHardware) => [
      ...groupBy(sameHardware, stateOf).values(),
    ]);
    for (const { costs } of this.#ruleCosts.vectors) {
      const split: MeasuredHost[][] = [];
      for (const equivalent of groups) {
        if (equivalent.length === 1) split.push(equivalent);
        else for (const part of groupBy(equivalent, ({ position }) => costs[position]).values()) split.push(part);
      }
      groups = split;
    }
    return groups;
  }

  #optionSetOf(needs: Needs): number | undefined {
    const { isolate, sameSubtree } = needs.definition;
    const shapes = this.#costs.map(({ ofPicks, shape }) => ofPicks && shape?.(needs));
    const key = canonicalJson([needs.demands, isolate, sameSubtree, shapes]);
    if (!this.#optionSets.has(key)) {
      const optionSet = this.#optionSets.size;
      const isComplete = this.#templates.every((template) => template.addOptionSet(optionSet, needs, this.#costs));
      this.#optionSets.set(key, isComplete ? optionSet : undefined);
    }
    return this.#optionSets.get(key);
  }
}

/** One rule's cost on each host, for one request shape. */
interface HostCostVector {
  readonly index: number;
  readonly costs: Float64Array;
}

/** The cost of all rules on each host for one request: a constant, plus the vectors that vary by host. */
export interface HostCosts {
  readonly constant: number;
  readonly vectors: readonly HostCostVector[];
}

/** Evaluates each rule on each host once per distinct `rule.shape`, of which there are far fewer than requests. */
class RuleCostCache {
  /** Only the results that vary between hosts. */
  readonly vectors: HostCostVector[] = [];
  readonly #hosts: readonly Host[];
  readonly #rules: readonly SolverRule[];
  readonly #known = new Map<string, HostCostVector | number>();

  constructor(hosts: readonly Host[], rules: readonly SolverRule[]) {
    this.#hosts = hosts;
    this.#rules = rules.filter(({ ofHost }) => ofHost);
  }

  of(needs: Needs): HostCosts {
    let constant = 0;
    const vectors: HostCostVector[] = [];
    this.#rules.forEach((rule, index) => {
      const key = rule.shape && `${index} ${canonicalJson(rule.shape(needs))}`;
      const result = key
        ? getOrInsert(this.#known, key, () => this.#evaluate(rule, needs))
        : this.#evaluate(rule, needs);
      if (typeof result === 'number') constant += result;
      else vectors.push(result);
    });
    return { constant, vectors };
  }

  #evaluate({ ofHost }: SolverRule, needs: Needs): HostCostVector | number {
    const costs = new Float64Array(this.#hosts.length);
    let differs = false;
    for (let index = 0; index < costs.length; index++) {
      const cost = ofHost?.(this.#hosts[index] as Host, needs) ?? 0;
      // Drop tie-breaking costs, which would put every host in a class of its own.
      costs[index] = cost < TOLERANCE ? 0 : cost;
      differs ||= costs[index] !== costs[0];
    }
    if (!differs) return costs[0] ?? 0;
    const vector = { index: this.vectors.length, costs };
    this.vectors.push(vector);
    return vector;
  }
}

function costOn(host: number, { constant, vectors }: HostCosts): number {
  let cost = constant;
  for (const { costs } of vectors) cost += costs[host] as number;
  return cost;
}
