import { once, setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Lease } from './log.ts';

/** Holds a group member's current lease. The lease lasts for as long as the member's partitions stay the same. */
export class LeaseHolder {
  lease: Lease | undefined;
  #lost = new AbortController();

  assign(partitions: readonly number[]): void {
    if (isDeepStrictEqual(partitions, this.lease?.partitions ?? [])) return;
    const previous = this.#lost;
    this.#lost = new AbortController();
    setMaxListeners(0, this.#lost.signal);
    this.lease = partitions.length > 0 ? { partitions, lost: this.#lost.signal } : undefined;
    previous.abort(new Error('the lease was lost'));
  }

  revoke(): void {
    this.assign([]);
  }
}

/** Resolves when the lease is lost. Rejects if the signal aborts first. */
export async function untilLeaseLost({ lost }: Lease, signal: AbortSignal): Promise<void> {
  if (!lost.aborted) await once(lost, 'abort', { signal });
}
