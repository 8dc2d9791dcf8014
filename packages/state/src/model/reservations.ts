import { priorityOf } from '@berth/api';
import type { WorkloadEntity } from '../formats/entities.ts';
import { type Consumer, instanceNumbersIn } from './occupants.ts';
import type { Provider } from './provider.ts';

/** A position in the wait queue: by priority, then by arrival. A new request comes last within its priority. */
export interface QueueRank {
  readonly priority: number;
  readonly arrival: number;
  readonly instance: number;
}

export function rankOfNewRequest(priority: number): QueueRank {
  return { priority, arrival: Number.MAX_SAFE_INTEGER, instance: 0 };
}

/** An instance that lost its host keeps its workload's arrival, and so its position in the queue. */
export function rankOf(consumer: Consumer, { definition, arrival }: WorkloadEntity): QueueRank {
  return { priority: priorityOf(definition), arrival, instance: instanceNumbersIn(consumer)[0] ?? 0 };
}

export function byQueueOrder(a: QueueRank, b: QueueRank): number {
  return b.priority - a.priority || a.arrival - b.arrival || a.instance - b.instance;
}

/** What one wait or planned move has reserved on one provider. */
export interface ReservedAmounts {
  readonly rank: QueueRank;
  readonly amounts: Map<string, number>;
  instances: number;
}

/** The amount of a class that is reserved for waits ahead of `rank`. Without a class, the number of instances. */
export function reservedAhead({ reservations }: Provider, rank: QueueRank, resourceClass?: string): number {
  if (reservations.size === 0) return 0;
  let total = 0;
  for (const reserved of reservations.values()) {
    if (byQueueOrder(reserved.rank, rank) >= 0) continue;
    total += resourceClass === undefined ? reserved.instances : (reserved.amounts.get(resourceClass) ?? 0);
  }
  return total;
}

/** The waits and planned moves that have a reservation, by priority. The amounts are kept on the providers. */
export class Reservations {
  readonly #byPriority = new Map<number, Map<Consumer, QueueRank>>();

  get isEmpty(): boolean {
    return this.#byPriority.size === 0;
  }

  *[Symbol.iterator](): Generator<Consumer> {
    for (const ranks of this.#byPriority.values()) yield* ranks.keys();
  }

  count(consumer: Consumer, rank: QueueRank, delta: 1 | -1): void {
    const ranks = this.#byPriority.get(rank.priority) ?? new Map<Consumer, QueueRank>();
    if (delta > 0) ranks.set(consumer, rank);
    else ranks.delete(consumer);
    if (ranks.size > 0) this.#byPriority.set(rank.priority, ranks);
    else this.#byPriority.delete(rank.priority);
  }

  /** Requests with the same reservations ahead of them get the same key, and so share a cached ranking of the hosts. */
  cacheKey(rank: QueueRank): QueueRank | number | null {
    if (this.isEmpty) return null;
    if (rank.arrival === Number.MAX_SAFE_INTEGER && this.#byPriority.has(rank.priority)) return rank.priority;
    const samePriority = [...(this.#byPriority.get(rank.priority)?.values() ?? [])];
    if (samePriority.some((other) => byQueueOrder(other, rank) < 0))
      return samePriority.every((other) => byQueueOrder(other, rank) < 0) ? rank.priority : rank;
    const higher = [...this.#byPriority.keys()].filter((priority) => priority > rank.priority);
    return higher.length > 0 ? higher.reduce((a, b) => Math.min(a, b)) : null;
  }
}
