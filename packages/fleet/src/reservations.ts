import type { WaitEntity } from '@berth/contracts';
import type { Provider } from './provider.ts';
import { inLine, type Rank } from './rank.ts';

/** What one wait holds of one provider. */
export interface Share {
  readonly rank: Rank;
  readonly amounts: Map<string, number>;
  instances: number;
}

/** How much of a class, or without one how many of a host's instances, is held for those ahead in line. */
export function heldAhead({ reservations }: Provider, rank: Rank, resourceClass?: string): number {
  if (reservations.size === 0) return 0;
  let held = 0;
  for (const share of reservations.values()) {
    if (inLine(share.rank, rank) >= 0) continue;
    held += resourceClass === undefined ? share.instances : (share.amounts.get(resourceClass) ?? 0);
  }
  return held;
}

/** The waits that hold room. The providers have the amounts. */
export class Reservations {
  readonly #byPriority = new Map<number, Map<WaitEntity, Rank>>();

  get isEmpty(): boolean {
    return this.#byPriority.size === 0;
  }

  *[Symbol.iterator](): Generator<WaitEntity> {
    for (const waits of this.#byPriority.values()) yield* waits.keys();
  }

  count(wait: WaitEntity, rank: Rank, step: 1 | -1): void {
    const waits = this.#byPriority.get(rank.priority) ?? new Map<WaitEntity, Rank>();
    if (step > 0) waits.set(wait, rank);
    else waits.delete(wait);
    if (waits.size > 0) this.#byPriority.set(rank.priority, waits);
    else this.#byPriority.delete(rank.priority);
  }

  /** Says which reservations bind a rank. As many ranks as possible get the same answer, to share a ranking. */
  shape(rank: Rank): Rank | number | null {
    if (this.isEmpty) return null;
    const equals = [...(this.#byPriority.get(rank.priority)?.values() ?? [])];
    if (equals.some((other) => inLine(other, rank) < 0))
      return equals.every((other) => inLine(other, rank) < 0) ? rank.priority : rank;
    const higher = [...this.#byPriority.keys()].filter((priority) => priority > rank.priority);
    return higher.length > 0 ? higher.reduce((a, b) => Math.min(a, b)) : null;
  }
}
