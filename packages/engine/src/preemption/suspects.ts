import { type InstanceEntity, priorityOf } from '@berth/contracts';
import {
  byNewest,
  definitionBehind,
  domainOf,
  drawnFrom,
  type Fleet,
  type Host,
  type Membership,
  mayEvict,
  type Needs,
  occupantsOf,
  type Provider,
  roomIn,
} from '@berth/fleet';
import type { Inquiry } from '../offers.ts';

/** Of a pool's users, this many of the newest and of the largest are considered, and more only if that is too few. */
const POOL_USERS = 32;

/** Who may be asked to make room. */
export interface Warrant {
  /** Priorities up to this one count as equal. */
  readonly floor: number;
  /** For a reservation: anyone, as they are only waited for. */
  readonly anyone?: true;
}

/** An instance whose leaving might help. */
export interface Suspect {
  readonly instance: InstanceEntity;
  readonly priority: number;
}

export function suspectsAmong(
  instances: Iterable<InstanceEntity>,
  warrant: Warrant,
  needs: Needs,
  fleet: Fleet,
): Suspect[] {
  const suspects: Suspect[] = [];
  for (const instance of instances) {
    if (warrant.anyone) suspects.push({ instance, priority: 0 });
    else if (mayEvict(needs, instance, fleet))
      suspects.push({
        instance,
        priority: Math.max(warrant.floor, priorityOf(definitionBehind(instance, fleet))),
      });
  }
  return suspects;
}

/** Who stands in a host's way: its own instances, and from elsewhere the users of full pools and rivals in groups. */
export class Lineup {
  readonly #inquiry: Inquiry;
  readonly #warrant: Warrant;
  readonly #poolUsers = new Map<Provider, Suspect[]>();
  readonly #members = new Map<Membership, Suspect[]>();

  constructor(inquiry: Inquiry, warrant: Warrant, count: number) {
    const { needs, fleet } = inquiry;
    this.#inquiry = inquiry;
    this.#warrant = warrant;
    for (const { root } of fleet.pools.values()) {
      const users = this.#usersWorthEvicting(root, count);
      if (users.length > 0) this.#poolUsers.set(root, users);
    }
    for (const membership of needs.memberships) {
      if (membership.soft || (membership.level === 'host' && membership.policy !== 'affinity')) continue;
      const members = this.#suspects(fleet.groups.instances(membership));
      if (members.length > 0) this.#members.set(membership, members);
    }
  }

  /** Whether a victim on one host could make room on another. */
  get reachesFar(): boolean {
    return this.#poolUsers.size + this.#members.size > 0;
  }

  at(host: Host): Suspect[] {
    const all = [
      ...this.#suspects(host.root.instances),
      ...host.pools.flatMap((pool) => this.#poolUsers.get(pool) ?? []),
      ...[...this.#members].flatMap(([membership, members]) =>
        members.filter(({ instance }) => this.#isRival(instance, membership, host)),
      ),
    ];
    return [...new Map(all.map((suspect) => [suspect.instance, suspect])).values()];
  }

  #isRival(member: InstanceEntity, { level, policy }: Membership, host: Host): boolean {
    return occupantsOf(member).some((occupant) => {
      const home = this.#inquiry.fleet.hosts.get(occupant.host);
      const isBeside = home !== undefined && domainOf(home, level) === domainOf(host, level);
      return isBeside !== (policy === 'affinity');
    });
  }

  /** At each priority, enough of the largest users to cover what the pool lacks, and the newest. */
  #usersWorthEvicting(pool: Provider, count: number): Suspect[] {
    const { needs } = this.#inquiry;
    return [...needs.totals].flatMap(([resourceClass, amount]) => {
      const lack = amount * count - roomIn(pool, resourceClass, needs);
      if (lack <= 0 || !pool.supplies.has(resourceClass)) return [];
      const drawn = ({ instance }: Suspect): number =>
        occupantsOf(instance).reduce(
          (sum, end) => sum + drawnFrom(end.allocations, pool.name, resourceClass),
          0,
        );
      const newest = this.#suspects(pool.instances)
        .filter((user) => drawn(user) > 0)
        .sort((a, b) => byNewest(a.instance, b.instance));
      const largest = newest.toSorted((a, b) => drawn(b) - drawn(a));
      const always = (): number => Number.POSITIVE_INFINITY;
      return [...leading(newest, always, 0), ...leading(largest, drawn, lack)];
    });
  }

  #suspects(instances: Iterable<InstanceEntity>): Suspect[] {
    return suspectsAmong(instances, this.#warrant, this.#inquiry.needs, this.#inquiry.fleet);
  }
}

/** The first few at each priority, and further ones until their sizes reach the target. */
function leading(
  suspects: readonly Suspect[],
  sizeOf: (suspect: Suspect) => number,
  target: number,
): Suspect[] {
  const taken = new Map<number, { count: number; size: number }>();
  return suspects.filter((suspect) => {
    const { count, size } = taken.get(suspect.priority) ?? { count: 0, size: 0 };
    taken.set(suspect.priority, { count: count + 1, size: size + sizeOf(suspect) });
    return count < POOL_USERS || size < target;
  });
}
