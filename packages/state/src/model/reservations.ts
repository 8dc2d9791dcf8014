// Room that is held for waits, planned moves and bookings, and whom it is lent to meanwhile.

import type { Definition } from '@berth/api';
import { getOrInsert } from '@berth/base';
import { addToCount } from './counts.ts';
import { type GroupMembership, membershipsOf } from './groups.ts';
import type { Needs } from './needs.ts';
import type { Consumer } from './occupants.ts';
import type { Provider } from './provider.ts';
import { byPrecedence, byQueueOrder, LAST_ARRIVAL, type QueueRank, tierOf } from './queue-rank.ts';
import { SetIndex } from './set-index.ts';
import type { Amounts } from './tenant-account.ts';

/** The terms of one reservation. */
export interface Hold {
  readonly rank: QueueRank;
  /** When the room is needed, if that is known. Work that ends by then may use it. */
  readonly neededAt?: number;
  /** Set for a booking. */
  readonly bookedUntil?: number;
  /** Whether its holder could evict a lower priority from the room at once. */
  readonly mayEvict: boolean;
}

/** What one reservation takes on one provider. */
export interface ReservedAmounts extends Hold {
  /** With the number of instances, on a host. */
  readonly amounts: Map<string, number>;
  /** What the provider's present instances will have given up by then: by ending and, if asked, by eviction. */
  readonly freedBy: (time: number, byEviction: boolean) => Amounts;
}

/** Whether the request must leave the room alone. */
export function isHeldAgainst(hold: Hold, needs: Needs, provider?: Provider): boolean {
  const { rank, startAt, endsAt } = needs;
  const isEvictable = needs.isEvictable && (!provider || isFreedAtOnce(provider));
  const isOwn =
    hold.rank.arrival === rank.arrival && hold.rank.instance === rank.instance && rank.arrival !== LAST_ARRIVAL;
  if (isOwn || (hold.neededAt !== undefined && endsAt !== undefined && endsAt <= hold.neededAt)) return false;
  if (hold.bookedUntil !== undefined) return !isEvictable && (startAt === undefined || startAt < hold.bookedUntil);
  if (hold.mayEvict && isEvictable && rank.guarantor === undefined && rank.priority < hold.rank.priority) return false;
  return isAhead(hold.rank, rank);
}

/** A victim may keep its share of a pool, and a node may have to be cleaned first. */
function isFreedAtOnce({ report }: Provider): boolean {
  return !report?.shared && !report?.needsCleaning;
}

function isAhead(a: QueueRank, b: QueueRank): boolean {
  return (byPrecedence(a, b) || (a.seniority ?? a.arrival) - (b.seniority ?? b.arrival) || byQueueOrder(a, b)) < 0;
}

/** How much of a class, or how many `INSTANCES`, the request must leave free on the provider. */
export function reservedAgainst(provider: Provider, needs: Needs, resourceClass: string): number {
  const { reservations } = provider;
  if (reservations.size === 0) return 0;
  let total = 0;
  const [expected, bookings]: [ReservedAmounts[], ReservedAmounts[]] = [[], []];
  for (const reserved of reservations.values()) {
    if (!isHeldAgainst(reserved, needs, provider)) continue;
    if (reserved.neededAt === undefined) total += reserved.amounts.get(resourceClass) ?? 0;
    else (reserved.bookedUntil === undefined ? expected : bookings).push(reserved);
  }
  // A new booking decides for itself which instances it counts on evicting.
  const byEviction = needs.startAt === undefined && isFreedAtOnce(provider);
  return total + peakOf(expected, needs, resourceClass, false) + peakOf(bookings, needs, resourceClass, byEviction);
}

/** The most that these reservations need at any time, beyond what the present instances give up for them. */
function peakOf(
  timed: readonly ReservedAmounts[],
  { startAt = 0 }: Needs,
  resourceClass: string,
  byEviction: boolean,
): number {
  const [first] = timed;
  if (!first) return 0;
  const changes = timed.flatMap(({ neededAt = 0, bookedUntil = Number.MAX_VALUE, amounts }) => {
    const amount = amounts.get(resourceClass) ?? 0;
    return [[Math.max(neededAt, startAt), amount] as const, [bookedUntil, -amount] as const];
  });
  let [needed, peak] = [0, 0];
  for (const [time, change] of changes.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    needed += change;
    if (needed > peak) peak = Math.max(peak, needed - (first.freedBy(time, byEviction).get(resourceClass) ?? 0));
  }
  return peak;
}

/** The waits and planned moves that have a reservation. The amounts are kept on the providers. */
export class Reservations {
  readonly #byPriority = new Map<number, Map<Consumer, Hold>>();
  readonly #byGroup = new Map<string, Map<Consumer, { hold: Hold; partition: string }>>();
  readonly #byTenant = new SetIndex<Consumer>();
  readonly #ofTimedBoots = new Set<Consumer>();
  readonly #neededAt = new Map<number, number>();

  get isEmpty(): boolean {
    return this.#byPriority.size === 0;
  }

  *[Symbol.iterator](): Generator<Consumer> {
    for (const holds of this.#byPriority.values()) yield* holds.keys();
  }

  /** The tenant's waiting boots that have one. */
  ofBoots(tenant: string): ReadonlySet<Consumer> {
    return this.#byTenant.get(tenant);
  }

  /** The waiting boots with a duration and an expected start, of all tenants that are set. */
  get ofTimedBoots(): ReadonlySet<Consumer> {
    return this.#ofTimedBoots;
  }

  /** The places that other members of the group hold against the request. */
  placesIn({ group }: GroupMembership, needs: Needs): Array<{ host: string; partition: string }> {
    const members = this.#byGroup.get(group);
    if (!members) return [];
    return [...members].flatMap(([{ reservation }, { hold, partition }]) =>
      isHeldAgainst(hold, needs) ? (reservation?.places.map(({ host }) => ({ host, partition })) ?? []) : [],
    );
  }

  count(consumer: Consumer, hold: Hold, definition: Definition, delta: 1 | -1): void {
    const update = <Key, Value>(index: Map<Key, Map<Consumer, Value>>, key: Key, value: Value): void => {
      const entries = getOrInsert(index, key, () => new Map<Consumer, Value>());
      if (delta > 0) entries.set(consumer, value);
      else if (entries.delete(consumer) && entries.size === 0) index.delete(key);
    };
    update(this.#byPriority, hold.rank.priority, hold);
    if (hold.neededAt !== undefined) addToCount(this.#neededAt, hold.neededAt, delta);
    // An instance that is to move counts in its groups already.
    if (consumer.type === 'instance') return;
    for (const { group, partition, soft } of membershipsOf(definition))
      if (!soft) update(this.#byGroup, group, { hold, partition });
    if (consumer.whole && definition.tenant !== undefined && hold.bookedUntil === undefined)
      this.#byTenant.count(definition.tenant, consumer, delta);
    if (hold.rank.seniority === undefined || hold.neededAt === undefined || definition.durationSeconds === undefined)
      return;
    if (delta > 0) this.#ofTimedBoots.add(consumer);
    else this.#ofTimedBoots.delete(consumer);
  }

  /** Requests that the same reservations are held against get the same key, and so share a ranking of the hosts. */
  cacheKey({ rank, startAt, endsAt = Number.POSITIVE_INFINITY, isEvictable }: Needs): unknown {
    if (this.isEmpty) return null;
    if (rank.isBooking) return [rank, startAt, endsAt];
    const nextUp = lowestFrom(rank.priority, this.#byPriority.keys());
    const lentUntil = endsAt === Number.POSITIVE_INFINITY ? null : lowestFrom(endsAt, this.#neededAt.keys());
    return [tierOf(rank), isEvictable, nextUp, nextUp === rank.priority && this.#placeAmongEquals(rank), lentUntil];
  }

  #placeAmongEquals(rank: QueueRank): QueueRank | 'first' | 'last' {
    if ((rank.seniority ?? rank.arrival) === LAST_ARRIVAL) return 'last';
    const holds = [...(this.#byPriority.get(rank.priority)?.values() ?? [])];
    const isFirst = holds.every((hold) => hold.bookedUntil === undefined && isAhead(rank, hold.rank));
    return isFirst ? 'first' : holds.every((hold) => isAhead(hold.rank, rank)) ? 'last' : rank;
  }
}

function lowestFrom(min: number, numbers: Iterable<number>): number | null {
  let lowest: number | null = null;
  for (const number of numbers) if (number >= min && number < (lowest ?? Number.POSITIVE_INFINITY)) lowest = number;
  return lowest;
}
