import { domainOf, type Fleet, type Host, type Membership, type Needs } from '@berth/fleet';
import { type Group, type Member, NO_DOMAIN } from './problem.ts';

interface Level {
  readonly numbers: ReadonlyMap<string, number>;
  readonly byHost: Int32Array;
}

interface Known {
  readonly group: Group & { readonly present: Map<number, number[]> };
  readonly partitions: string[];
}

/** Numbers the groups of a batch, their domains and their partitions. */
export class GroupRegister {
  readonly #fleet: Fleet;
  readonly #hosts: readonly Host[];
  readonly #levels = new Map<string, Level>();
  readonly #groups = new Map<string, Known>();

  constructor(fleet: Fleet, hosts: readonly Host[]) {
    this.#fleet = fleet;
    this.#hosts = hosts;
  }

  membersOf({ memberships }: Needs): Member[] {
    // The engine's cost is the mean over a request's soft rules.
    const softWeight = this.#fleet.policy.costs.group / memberships.filter(({ soft }) => soft).length;
    return memberships.map((membership) => {
      const key = membership.group + membership.terms;
      const known =
        this.#groups.get(key) ??
        this.#describe(membership, membership.soft ? softWeight : Number.POSITIVE_INFINITY);
      this.#groups.set(key, known);
      return { group: known.group, partition: numberIn(known.partitions, membership.partition) };
    });
  }

  #describe(membership: Membership, weight: number): Known {
    const { policy, max, level } = membership;
    const { numbers, byHost } = this.#levelOf(level);
    const partitions: string[] = [];
    const present = new Map<number, number[]>();
    for (const [domain, tally] of this.#fleet.groups.domains(membership)) {
      for (const partition of tally.keys()) numberIn(partitions, partition);
      // A domain without any of these hosts still anchors an affinity.
      const number = numbers.get(domain) ?? numbers.size + present.size;
      present.set(
        number,
        partitions.map((partition) => tally.get(partition) ?? 0),
      );
    }
    return {
      group: { policy, max, weight, domains: byHost, isByHost: level === 'host', present },
      partitions,
    };
  }

  #levelOf(level: string): Level {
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

function numberIn(names: string[], name: string): number {
  return names.includes(name) ? names.indexOf(name) : names.push(name) - 1;
}
