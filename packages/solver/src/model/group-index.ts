import { domainOf, type Fleet, type GroupMembership, type Host, type Needs } from '@berth/state';
import { type Group, type GroupRef, NO_DOMAIN } from '../search/problem.ts';

interface LevelDomains {
  readonly numbers: ReadonlyMap<string, number>;
  readonly byHost: Int32Array;
}

interface IndexedGroup {
  readonly group: Group & { readonly existing: Map<number, number[]> };
  readonly partitions: string[];
}

/** Converts the groups of a batch to the model's form, numbering their domains and partitions. */
export class GroupIndex {
  readonly #fleet: Fleet;
  readonly #hosts: readonly Host[];
  readonly #levels = new Map<string, LevelDomains>();
  readonly #groups = new Map<string, IndexedGroup>();

  constructor(fleet: Fleet, hosts: readonly Host[]) {
    this.#fleet = fleet;
    this.#hosts = hosts;
  }

  membersOf({ memberships }: Needs): GroupRef[] {
    // The engine's group cost is the mean over a request's soft rules.
    const softWeight = this.#fleet.policy.costs.group / memberships.filter(({ soft }) => soft).length;
    return memberships.map((membership) => {
      const key = membership.group + membership.rule;
      const known =
        this.#groups.get(key) ?? this.#indexGroup(membership, membership.soft ? softWeight : Number.POSITIVE_INFINITY);
      this.#groups.set(key, known);
      return { group: known.group, partition: indexOrAppend(known.partitions, membership.partition) };
    });
  }

  #indexGroup(membership: GroupMembership, weight: number): IndexedGroup {
    const { policy, max, level } = membership;
    const { numbers, byHost } = this.#levelOf(level);
    const partitions: string[] = [];
    const existing = new Map<number, number[]>();
    for (const [domain, counts] of this.#fleet.groups.domains(membership)) {
      for (const partition of counts.keys()) indexOrAppend(partitions, partition);
      // A domain with none of the model's hosts still gets a number, because its members anchor an affinity group.
      const number = numbers.get(domain) ?? numbers.size + existing.size;
      existing.set(
        number,
        partitions.map((partition) => counts.get(partition) ?? 0),
      );
    }
    return {
      group: { policy, max, weight, domains: byHost, existing },
      partitions,
    };
  }

  #levelOf(level: string): LevelDomains {
    const known = this.#levels.get(level);
    if (known) return known;
    const numbers = new Map<string, number>();
    const byHost = Int32Array.from(this.#hosts, (host) => {
      const domain = domainOf(host, level);
      if (domain === undefined) return NO_DOMAIN;
      if (!numbers.has(domain)) numbers.set(domain, numbers.size);
      return numbers.get(domain) as number;
    });
    this.#levels.set(level, { numbers, byHost });
    return { numbers, byHost };
  }
}

function indexOrAppend(names: string[], name: string): number {
  return names.includes(name) ? names.indexOf(name) : names.push(name) - 1;
}
