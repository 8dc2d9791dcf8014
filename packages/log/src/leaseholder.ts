import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Lease } from './log.ts';

/** A member's present lease. It lasts for as long as the member's partitions stay the same. */
export class Leaseholder {
  #lease: Lease | undefined;
  #loss = new AbortController();

  get lease(): Lease | undefined {
    return this.#lease;
  }

  hold(partitions: readonly number[]): void {
    if (isDeepStrictEqual(partitions, this.#lease?.partitions ?? [])) return;
    const previous = this.#loss;
    this.#loss = new AbortController();
    setMaxListeners(0, this.#loss.signal);
    this.#lease = partitions.length > 0 ? { partitions, lost: this.#loss.signal } : undefined;
    previous.abort(new Error('the lease was lost'));
  }

  end(): void {
    this.hold([]);
  }
}
