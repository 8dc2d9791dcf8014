import { once } from 'node:events';
import type { Lease } from './log.ts';

/** Resolves when the lease is lost. Rejects if the signal aborts first. */
export async function untilLost({ lost }: Lease, signal: AbortSignal): Promise<void> {
  if (!lost.aborted) await once(lost, 'abort', { signal });
}
