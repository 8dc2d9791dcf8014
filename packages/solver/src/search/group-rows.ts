import { groupBy } from '@berth/collections';
import { type Group, NO_DOMAIN } from '../model/problem.ts';
import { breachCost, sumOf } from './group-tally.ts';
import type { Program, Term } from './program.ts';

/** Past this many members too many in one domain, each further one costs the same. */
const MOST_BREACH_STEPS = 16;

/** A column that counts members of a group. */
export interface Joiner {
  readonly column: number;
  readonly host: number;
  readonly partition: number;
}

interface Domain {
  readonly joiners: readonly Joiner[];
  /** By partition. */
  readonly present: readonly number[];
}

/** Writes a group's rule. `members` is how many instances of the batch belong to it. */
export function writeGroup(
  program: Program,
  group: Group,
  joiners: readonly Joiner[],
  members: number,
): void {
  const byDomain = groupBy(joiners, ({ host }) => group.domains[host] as number);
  program.charge(termsOf(byDomain.get(NO_DOMAIN) ?? []), group.weight);
  byDomain.delete(NO_DOMAIN);
  const domains = [...byDomain].map(([domain, own]) => ({
    joiners: own,
    present: group.present.get(domain) ?? [],
  }));
  const writer = new GroupWriter(program, group, members);
  if (group.policy === 'affinity') writer.keepTogether(domains);
  else for (const domain of domains) writer[group.policy === 'partition' ? 'keepUnmixed' : 'keepFew'](domain);
}

class GroupWriter {
  readonly #program: Program;
  readonly #group: Group;
  readonly #members: number;
  readonly #isHard: boolean;

  constructor(program: Program, group: Group, members: number) {
    this.#program = program;
    this.#group = group;
    this.#members = members;
    this.#isHard = group.weight === Number.POSITIVE_INFINITY;
  }

  /** A group's first domain is free; each further one is a breach. */
  keepTogether(domains: readonly Domain[]): void {
    const entered = domains
      .filter(({ present }) => sumOf(present) === 0)
      .map(({ joiners }): Term => [this.#presenceOf(joiners), 1]);
    const breaches = this.#breaches(entered.length, breachCost(1));
    this.#program.atMost([...entered, ...breaches], this.#group.present.size === 0 ? 1 : 0);
  }

  keepFew({ joiners, present }: Domain): void {
    const room = this.#group.max - sumOf(present);
    const excess = this.#reachOf(joiners) - Math.max(room, 0);
    if (excess <= 0) return;
    const breaches = Array.from({ length: Math.min(excess, MOST_BREACH_STEPS) }, (_, step) =>
      this.#breaches(step === MOST_BREACH_STEPS - 1 ? excess : 1, breachCost(step + 1 - Math.min(room, 0))),
    );
    this.#program.atMost([...termsOf(joiners), ...breaches.flat()], Math.max(room, 0));
  }

  /** A soft partition is priced from below: a member pays the same however many strangers of the batch it meets. */
  keepUnmixed({ joiners, present }: Domain): void {
    const partitions = [...groupBy(joiners, ({ partition }) => partition)].sort(([a], [b]) => a - b);
    const earlier: number[] = [];
    for (const [partition, own] of partitions) {
      const strangers = sumOf(present) - (present[partition] ?? 0);
      if (strangers > 0 && this.#isHard) this.#program.atMost(termsOf(own), 0);
      else if (strangers > 0) this.#program.charge(termsOf(own), this.#group.weight * breachCost(strangers));
      const reach = this.#reachOf(own);
      const breaches = this.#breaches(reach, breachCost(strangers + 1) - breachCost(strangers));
      for (const presence of earlier)
        this.#program.atMost([...termsOf(own), [presence, reach], ...breaches], reach);
      if (earlier.length < partitions.length - 1) earlier.push(this.#presenceOf(own));
    }
  }

  /** Slack for a row, at a price; none for a hard rule. */
  #breaches(most: number, cost: number): Term[] {
    return this.#isHard ? [] : [[this.#program.real(most, cost * this.#group.weight), -1]];
  }

  /** A column that is 1 when any of these has a member. */
  #presenceOf(joiners: readonly Joiner[]): number {
    const presence = this.#program.integer(1);
    this.#program.atMost([...termsOf(joiners), [presence, -this.#reachOf(joiners)]], 0);
    return presence;
  }

  #reachOf(joiners: readonly Joiner[]): number {
    return Math.min(this.#members, this.#program.reachOf(termsOf(joiners)));
  }
}

function termsOf(joiners: readonly Joiner[]): Term[] {
  return joiners.map(({ column }) => [column, 1]);
}
