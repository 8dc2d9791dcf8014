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
  readonly records: readonly PlacementRecord[];
}

/** One instance, or those members of a host's affinity group that have no choice of devices or pools. */
export interface Item {
  readonly instances: readonly JobClass[];
  readonly size: number;
  /** Where the starting plan has each instance, if it has them all. */
  readonly start: readonly PlacementRecord[] | undefined;
  /** The hosts that could take its first instance if there were no other item. */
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
    const bundles = new Map<object, Array<[JobClass, PlacementRecord | undefined]>>();
    for (const jobClass of problem.jobClasses) {
      const group = jobClass.groups.find(({ group }) => staysOnOneHost(group))?.group;
      const isBundled = group && problem.hostClasses.every(({ options }) => !options[jobClass.optionSet]?.[1]);
      for (let index = 0; index < instancesOf(jobClass); index++)
        getOrInsert(bundles, isBundled ? group : {}, () => []).push([jobClass, planned.get(jobClass.index)?.[index]]);
    }
    const hosts = problem.jobClasses.map((jobClass) => this.#hostsFor(jobClass));
    const bundled = [...bundles.values()].map((members) => {
      const records = members.flatMap(([, record]) => (record ? [record] : []));
      const instances = members.map(([jobClass]) => jobClass);
      const rules = new Map(instances.flatMap(({ groups }) => groups.map((rule) => [rule.group, rule])));
      return { instances, start: records.length === members.length ? records : undefined, rules };
    });
    const itemsIn = groupBy(
      bundled.flatMap(({ rules }) => [...rules.keys()]),
      (group) => group,
    );
    this.items = bundled.map(({ instances, start, rules }) => ({
      instances,
      size: sumOf(instances, ({ size }) => size),
      start,
      hosts: hosts[(instances[0] as JobClass).index] as number[],
      domainRules: [...rules.values()].filter(({ group }) => linksItems(group) && itemsIn.get(group)?.length !== 1),
      choices: new Map(),
    }));
  }

  /** The ways to place the item on the host, whatever the other items use. */
  choicesOn(item: Item, host: number): readonly Choice[] {
    const known = item.choices.get(host);
    if (known) return known;
    const { costs, options } = this.#hostClasses[host] as HostClass;
    const counts = item.instances.map(({ index, optionSet }) =>
      Number.isFinite(costs[index]) ? (options[optionSet]?.length ?? 0) : 0,
    );
    const choices = Array.from({ length: Math.min(...counts) }, (_, option) =>
      this.choiceOf(item.instances.map(({ index }) => [index, host, option])),
    );
    item.choices.set(host, choices);
    return choices;
  }

  choiceOf(records: readonly PlacementRecord[]): Choice {
    this.effort += EFFORT_PER_CHOICE * records.length;
    const loads = new Map<Row, number>();
    const add = (row: Row, amount: number): unknown => loads.set(row, amount + (loads.get(row) ?? 0));
    for (const [index, host, option] of records) {
      const { optionSet, groups } = this.#problem.jobClasses[index] as JobClass;
      const hostClass = this.#hostClasses[host] as HostClass;
      const { own = [], pooled = [] } = hostClass.options[optionSet]?.[option] ?? {};
      this.#hostRows[host] ??= hostClass.rows.map(rowOf);
      const poolRows = getOrInsert(this.#rows, this.#problem.pools, () => this.#problem.pools.map(rowOf));
      for (const { row, amount } of own) add(this.#hostRows[host][row] as Row, amount);
      for (const { row, amount } of pooled) add(poolRows[row] as Row, amount);
      for (const { group } of groups)
        if (isHard(group) && group.policy === 'anti-affinity') add(this.#limitRow(group, host), 1);
    }
    return { host: records[0]?.[1] ?? 0, rows: [...loads.keys()], amounts: [...loads.values()], records };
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

const oneHostGroups = new WeakMap<Group, boolean>();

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

function staysOnOneHost(group: Group): boolean {
  if (!linksItems(group) || group.policy !== 'affinity') return false;
  return getOrInsert(oneHostGroups, group, () => group.domains.every((domain, host) => domain === host));
}
