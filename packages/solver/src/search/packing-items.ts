// Restates the problem for overflow-search.ts: items that each take one choice, and rows that choices load. A row is a
// capacity of a host or a pool, or the member limit of a hard anti-affinity group in one domain.
import { getOrInsert, groupBy, sumOf } from '@berth/base';
import {
  type CapacityRow,
  type Group,
  type GroupRef,
  type HostClass,
  instancesOf,
  type JobClass,
  type PlacementRecord,
  type Problem,
} from './problem.ts';

export interface Row {
  /** Negative while it overflows. */
  free: number;
  readonly scale: number;
  weight: number;
}

/** One way to place an item on a host. */
export interface Choice {
  readonly host: number;
  readonly rows: readonly Row[];
  readonly amounts: readonly number[];
  readonly record: PlacementRecord;
}

/** One instance. */
export interface Item {
  readonly jobClass: JobClass;
  /** Where the starting plan has it. */
  readonly start: PlacementRecord | undefined;
  /** The hosts that could take it if there were no other item. */
  readonly hosts: readonly number[];
  /** The hard affinity and partition groups that make its hosts depend on those of other items. */
  readonly domainRules: readonly GroupRef[];
  /** By host. */
  readonly choices: Map<number, readonly Choice[]>;
}

/** Making a choice takes as long as this many evaluations of one. Charging for it also bounds the memory. */
const EFFORT_PER_CHOICE = 50;

export class PackingItems {
  readonly items: readonly Item[];
  /** The work done so far, in evaluations of a choice. */
  effort = 0;
  /** By host. */
  readonly #hostClasses: readonly HostClass[];
  readonly #problem: Problem;
  readonly #rows = new Map<object, Row[]>();
  /** By host. */
  readonly #hostRows: Row[][] = [];

  constructor(problem: Problem, start: readonly PlacementRecord[]) {
    this.#problem = problem;
    this.#hostClasses = problem.hostClasses.flatMap((hostClass) => new Array(hostClass.hostCount).fill(hostClass));
    const planned = groupBy(start, ([jobClass]) => jobClass);
    this.items = problem.jobClasses.flatMap((jobClass) => {
      const hosts = this.#hostsFor(jobClass);
      const domainRules = jobClass.groups.filter(({ group }) => linksItems(group));
      return Array.from({ length: instancesOf(jobClass) }, (_, index) => {
        return { jobClass, start: planned.get(jobClass.index)?.[index], hosts, domainRules, choices: new Map() };
      });
    });
  }

  /** The ways to place the item on the host, whatever the other items use. */
  choicesOn(item: Item, host: number): readonly Choice[] {
    const known = item.choices.get(host);
    if (known) return known;
    const { costs, options } = this.#hostClasses[host] as HostClass;
    const { index, optionSet } = item.jobClass;
    const allowed = Number.isFinite(costs[index]) ? (options[optionSet] ?? []) : [];
    const choices = allowed.map((option) => this.choiceOf([index, host, option.index]));
    item.choices.set(host, choices);
    return choices;
  }

  choiceOf(record: PlacementRecord): Choice {
    this.effort += EFFORT_PER_CHOICE;
    const loads = new Map<Row, number>();
    const [index, host, option] = record;
    const { optionSet, groups } = this.#problem.jobClasses[index] as JobClass;
    const hostClass = this.#hostClasses[host] as HostClass;
    const { own = [], pooled = [] } = hostClass.options[optionSet]?.[option] ?? {};
    this.#hostRows[host] ??= hostClass.rows.map(rowOf);
    const poolRows = getOrInsert(this.#rows, this.#problem.pools, () => this.#problem.pools.map(rowOf));
    for (const { row, amount } of own) loads.set(this.#hostRows[host][row] as Row, amount);
    for (const { row, amount } of pooled) loads.set(poolRows[row] as Row, amount);
    for (const { group } of groups)
      if (isHard(group) && group.policy === 'anti-affinity') loads.set(this.#limitRow(group, host), 1);
    return { host, rows: [...loads.keys()], amounts: [...loads.values()], record };
  }

  #hostsFor({ index, optionSet }: JobClass): number[] {
    return this.#problem.hostClasses.flatMap(({ first, hostCount, rows, options, costs }) => {
      const fits = options[optionSet]?.some(({ own }) =>
        own.every(({ row, amount }) => amount <= (rows[row]?.free ?? 0)),
      );
      return fits && Number.isFinite(costs[index]) ? Array.from({ length: hostCount }, (_, at) => first + at) : [];
    });
  }

  #limitRow(group: Group, host: number): Row {
    const rows = getOrInsert(this.#rows, group, () => []);
    const domain = group.domains[host] as number;
    const members = sumOf(group.existing.get(domain) ?? [], (count) => count);
    rows[domain] ??= { free: Math.max(0, group.max - members), scale: 1, weight: 1 };
    return rows[domain];
  }
}

function rowOf({ free, scale }: CapacityRow): Row {
  return { free, scale: Number.isFinite(scale) ? scale : 1, weight: 1 };
}

function isHard({ weight }: Group): boolean {
  return weight === Number.POSITIVE_INFINITY;
}

/** Members that are already placed decide an affinity group's domain, and the costs of the hosts say so. */
function linksItems(group: Group): boolean {
  return isHard(group) && (group.policy === 'partition' || (group.policy === 'affinity' && group.existing.size === 0));
}
