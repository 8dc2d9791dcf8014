import type { ClaimRecord } from '@berth/contracts';

const MOST_SCHEDULERS = 1000;

/**
 * Where each scheduler last counted on a claim that did not come about. A refusal or an eviction that it decided
 * while counting that claim rests on room that was never taken, and is passed over.
 */
export class Mistakes {
  readonly #lastBy = new Map<string | undefined, number>();
  /** Nothing is known of the claims before this offset, so any of them may have been a mistake. */
  #knownFrom: number;

  constructor(knownFrom: number) {
    this.#knownFrom = knownFrom;
  }

  undermine({ by, restsOn }: ClaimRecord): boolean {
    return restsOn !== undefined && (restsOn < this.#knownFrom || restsOn <= (this.#lastBy.get(by) ?? -1));
  }

  note({ by }: ClaimRecord, offset: number): void {
    if (this.#lastBy.size >= MOST_SCHEDULERS) {
      this.#lastBy.clear();
      this.#knownFrom = offset;
    }
    this.#lastBy.set(by, offset);
  }
}
