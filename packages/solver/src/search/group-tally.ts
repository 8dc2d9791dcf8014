import { type Group, NO_DOMAIN } from '../model/problem.ts';

const NOBODY: readonly number[] = [];

/** The engine's cost of a soft rule, for an instance that breaks it by this many members. */
export function breachCost(breach: number): number {
  return 1 - 1 / (1 + Math.max(0, breach));
}

export function sumOf(numbers: readonly number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}

/** Where the batch has put a group's members, and what that costs before the group's weight. */
export class GroupTally {
  readonly #group: Group;
  /** By domain, then partition. */
  readonly #added = new Map<number, number[]>();
  /** Domains with a member, old or new. */
  #domains: number;

  constructor(group: Group) {
    this.#group = group;
    this.#domains = group.present.size;
  }

  get isEmpty(): boolean {
    return this.#domains === 0;
  }

  /** What one more member on the host would add. */
  price(host: number, partition: number): number {
    const { domains, present, policy, max } = this.#group;
    const domain = domains[host] as number;
    if (domain === NO_DOMAIN) return 1;
    const [old, added] = [present.get(domain) ?? NOBODY, this.#added.get(domain) ?? NOBODY];
    if (policy === 'anti-affinity') return breachCost((old[0] ?? 0) + (added[0] ?? 0) + 1 - max);
    if (policy === 'affinity') return this.#domains === 0 || old[0] || added[0] ? 0 : breachCost(1);
    const more = [...added];
    more[partition] = (more[partition] ?? 0) + 1;
    return mixingCost(old, more) - mixingCost(old, added);
  }

  count(host: number, partition: number, step: 1 | -1): void {
    const domain = this.#group.domains[host] as number;
    if (domain === NO_DOMAIN) return;
    const added = this.#added.get(domain) ?? [];
    const before = sumOf(added);
    added[partition] = (added[partition] ?? 0) + step;
    this.#added.set(domain, added);
    if (!this.#group.present.has(domain)) this.#domains += Math.sign(before + step) - Math.sign(before);
  }
}

/** A member pays for those of other partitions that came before it. Here the partitions come one after another. */
function mixingCost(old: readonly number[], added: readonly number[]): number {
  let before = sumOf(old);
  let cost = 0;
  for (let partition = 0; partition < added.length; partition++) {
    const members = added[partition] ?? 0;
    cost += members * breachCost(before - (old[partition] ?? 0));
    before += members;
  }
  return cost;
}
