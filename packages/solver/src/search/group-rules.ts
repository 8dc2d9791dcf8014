// Group rules in the solver, in two forms: as MIP constraints, and as an incremental cost for the heuristics.
import { groupBy } from '@berth/base';
import type { MipBuilder, Term } from './mip-builder.ts';
import { type Group, NO_DOMAIN } from './problem.ts';

/** A group's domains share this many steps of excess members. Beyond its steps, each further member costs the same. */
const TOTAL_VIOLATION_STEPS = 2000;
const MIN_VIOLATION_STEPS = 16;
const NO_MEMBERS: readonly number[] = [];

/** A MIP column that counts members of a group. */
interface MemberColumn {
  readonly column: number;
  readonly host: number;
  readonly partition: number;
}

interface Domain {
  readonly columns: readonly MemberColumn[];
  /** The members placed before the batch, by partition. */
  readonly existing: readonly number[];
}

/** Adds a group's rule to the MIP. `members` is the number of the batch's instances in the group. */
export function addGroupConstraints(
  program: MipBuilder,
  group: Group,
  columns: readonly MemberColumn[],
  members: number,
): void {
  const byDomain = groupBy(columns, ({ host }) => group.domains[host] as number);
  program.addCost(termsOf(byDomain.get(NO_DOMAIN) ?? []), group.weight * noDomainCost(group));
  byDomain.delete(NO_DOMAIN);
  const domains = [...byDomain].map(([domain, own]) => ({ columns: own, existing: group.existing.get(domain) ?? [] }));
  const isHard = group.weight === Number.POSITIVE_INFINITY;
  if (group.policy === 'affinity') addAffinity(domains);
  else domains.forEach(group.policy === 'partition' ? addPartition : addAntiAffinity);

  /** An affinity group's first domain is free, and each further domain is a violation. */
  function addAffinity(domains: readonly Domain[]): void {
    const entered = domains
      .filter(({ existing }) => totalOf(existing) === 0)
      .map(({ columns }): Term => [presenceOf(columns), 1]);
    const slack = slackOf(entered.length, violationCost(1));
    program.addUpperBound([...entered, ...slack], group.existing.size === 0 ? 1 : 0);
  }

  function addAntiAffinity({ columns, existing }: Domain): void {
    const free = group.max - totalOf(existing);
    const excess = upperBoundOf(columns) - Math.max(free, 0);
    if (excess <= 0) return;
    const steps = Math.max(MIN_VIOLATION_STEPS, Math.floor(TOTAL_VIOLATION_STEPS / domains.length));
    const slack = Array.from({ length: Math.min(excess, steps) }, (_, step) =>
      slackOf(step === steps - 1 ? excess : 1, violationCost(step + 1 - Math.min(free, 0))),
    );
    program.addUpperBound([...termsOf(columns), ...slack.flat()], Math.max(free, 0));
  }

  /** For a soft rule this is a lower bound: any number of new members of other partitions counts as one violation. */
  function addPartition({ columns, existing }: Domain): void {
    const partitions = [...groupBy(columns, ({ partition }) => partition)].sort(([a], [b]) => a - b);
    const earlier: number[] = [];
    for (const [partition, own] of partitions) {
      const others = totalOf(existing) - (existing[partition] ?? 0);
      if (others > 0 && isHard) program.addUpperBound(termsOf(own), 0);
      else if (others > 0) program.addCost(termsOf(own), group.weight * violationCost(others));
      const upperBound = upperBoundOf(own);
      const slack = slackOf(upperBound, violationCost(others + 1) - violationCost(others));
      for (const presence of earlier)
        program.addUpperBound([...termsOf(own), [presence, upperBound], ...slack], upperBound);
      if (earlier.length < partitions.length - 1) earlier.push(presenceOf(own));
    }
  }

  /** A penalized slack variable for a soft rule; none for a hard rule. */
  function slackOf(max: number, cost: number): Term[] {
    return isHard ? [] : [[program.addContinuous(max, cost * group.weight), -1]];
  }

  /** A binary column that is 1 if any of these columns is positive. */
  function presenceOf(columns: readonly MemberColumn[]): number {
    const presence = program.addInteger(1);
    program.addUpperBound([...termsOf(columns), [presence, -upperBoundOf(columns)]], 0);
    return presence;
  }

  function upperBoundOf(columns: readonly MemberColumn[]): number {
    return Math.min(members, program.upperBoundOf(termsOf(columns)));
  }
}

function termsOf(columns: readonly MemberColumn[]): Term[] {
  return columns.map(({ column }) => [column, 1]);
}

/** The engine's cost for an instance that violates a soft rule by this many members. */
function violationCost(violation: number): number {
  return violation > 0 ? (1 + violation) / 4 : 0;
}

/** The engine's cost for an instance on a host that lacks the group's level. */
function noDomainCost({ policy }: Group): number {
  return policy === 'affinity' ? 1 : 1000;
}

function totalOf(numbers: readonly number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}

/** Counts the batch's members of a group by domain, and computes their cost before the group's weight. */
export class GroupCounter {
  readonly #group: Group;
  /** By domain, then by partition. */
  readonly #added = new Map<number, number[]>();
  /** The number of domains that have a member, existing or new. */
  #domains: number;

  constructor(group: Group) {
    this.#group = group;
    this.#domains = group.existing.size;
  }

  get isEmpty(): boolean {
    return this.#domains === 0;
  }

  /** The cost of one more member on the host. */
  marginalCost(host: number, partition: number): number {
    const { domains, existing, policy, max } = this.#group;
    const domain = domains[host] as number;
    if (domain === NO_DOMAIN) return noDomainCost(this.#group);
    const [old, added] = [existing.get(domain) ?? NO_MEMBERS, this.#added.get(domain) ?? NO_MEMBERS];
    if (policy === 'anti-affinity') return violationCost((old[0] ?? 0) + (added[0] ?? 0) + 1 - max);
    if (policy === 'affinity') return this.#domains === 0 || old[0] || added[0] ? 0 : violationCost(1);
    const more = [...added];
    more[partition] = (more[partition] ?? 0) + 1;
    return mixingCost(old, more) - mixingCost(old, added);
  }

  count(host: number, partition: number, step: 1 | -1): void {
    const domain = this.#group.domains[host] as number;
    if (domain === NO_DOMAIN) return;
    const added = this.#added.get(domain) ?? [];
    const before = totalOf(added);
    added[partition] = (added[partition] ?? 0) + step;
    this.#added.set(domain, added);
    if (!this.#group.existing.has(domain)) this.#domains += Math.sign(before + step) - Math.sign(before);
  }
}

/** Each member pays for the earlier members of other partitions. This assumes the partitions are placed in order. */
function mixingCost(old: readonly number[], added: readonly number[]): number {
  let before = totalOf(old);
  let cost = 0;
  for (let partition = 0; partition < added.length; partition++) {
    const members = added[partition] ?? 0;
    cost += members * violationCost(before - (old[partition] ?? 0));
    before += members;
  }
  return cost;
}
