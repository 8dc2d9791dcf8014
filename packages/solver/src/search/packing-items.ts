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

/** One instance, or all the members of an affinity group that has a host as its domain. */
export interface Item {
  readonly instances: readonly JobClass[];
  /** Where the starting plan has each instance, if it has them all. */
  readonly start: readonly PlacementRecord[] | undefined;
  /** The hosts that could take its first instance if there were no other item. */
  readonly hosts: readonly number[];
  /** Its hard affinity and partition groups, apart from the one that it is all of. */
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
  /** For the other hard groups: the partition that each domain belongs to. An item stays within those of its own. */
  readonly #owners = new Map<Group, Map<number, number>>();

  constructor(problem: Problem, start: readonly PlacementRecord[]) {
    this.#problem = problem;
    this.#hostClasses = problem.hostClasses.flatMap((hostClass) => new Array(hostClass.hostCount).fill(hostClass));
    const bundles = new Map<unknown, Array<[JobClass, PlacementRecord | undefined]>>();
    const planned = groupBy(start, ([jobClass]) => jobClass);
    for (const jobClass of problem.jobClasses) {
      const group = jobClass.groups.find(({ group }) => staysOnOneHost(group))?.group;
      for (let index = 0; index < instancesOf(jobClass); index++)
        getOrInsert(bundles, group ?? {}, () => []).push([jobClass, planned.get(jobClass.index)?.[index]]);
    }
    const hosts = problem.jobClasses.map((jobClass) => this.#hostsFor(jobClass));
    this.items = [...bundles].map(([bundle, members]) => {
      const records = members.flatMap(([, record]) => (record ? [record] : []));
      const instances = members.map(([jobClass]) => jobClass);
      return {
        instances,
        start: records.length === members.length ? records : undefined,
        hosts: hosts[(instances[0] as JobClass).index] as number[],
        domainRules: instances
          .flatMap(({ groups }) => groups)
          .filter(({ group }) => isHard(group) && group.policy !== 'anti-affinity' && group !== bundle),
        choices: new Map(),
      };
    });
  }

  /** The ways to place the item on the host, whatever the other items use. */
  choicesOn(item: Item, host: number): readonly Choice[] {
    const known = item.choices.get(host);
    if (known) return known;
    const { costs, options } = this.#hostClasses[host] as HostClass;
    const counts = item.instances.map(({ index, optionSet }) =>
      Number.isFinite(costs[index]) ? (options[optionSet]?.length ?? 0) : 0,
    );
    const length = counts.includes(0) ? 0 : Math.max(...counts);
    const choices = Array.from({ length }, (_, first) =>
      this.choiceOf(item.instances.map(({ index }, at) => [index, host, (first + at) % (counts[at] as number)])),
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

  /** Whether the item's affinity and partition groups have the host's domains or, with `orCouldTake`, could take them. */
  isInOwnDomains(item: Item, host: number, orCouldTake = false): boolean {
    return item.domainRules.every(({ group, partition }) => {
      const owners = this.#ownersOf(group);
      const owner = owners.get(group.domains[host] as number);
      if (owner !== undefined) return owner === partition;
      return orCouldTake && (group.policy === 'partition' || owners.size === 0);
    });
  }

  takeDomains(item: Item, host: number): void {
    for (const { group, partition } of item.domainRules)
      this.#ownersOf(group).set(group.domains[host] as number, partition);
  }

  #hostsFor({ index, optionSet }: JobClass): number[] {
    return this.#problem.hostClasses.flatMap(({ first, hostCount, rows, options, costs }) => {
      const fits = options[optionSet]?.some(({ own }) =>
        own.every(({ row, amount }) => amount <= (rows[row]?.free ?? 0)),
      );
      return fits && Number.isFinite(costs[index]) ? Array.from({ length: hostCount }, (_, at) => first + at) : [];
    });
  }

  #ownersOf(group: Group): Map<number, number> {
    const existing = (): Array<[number, number]> =>
      [...group.existing].map(([domain, members]) => [domain, members.findIndex(Boolean)]);
    return getOrInsert(this.#owners, group, () => new Map(existing()));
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

function staysOnOneHost(group: Group): boolean {
  if (!isHard(group) || group.policy !== 'affinity') return false;
  return getOrInsert(oneHostGroups, group, () => group.domains.every((domain, host) => domain === host));
}
