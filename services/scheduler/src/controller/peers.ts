import { Heap, type HeapItem } from '@berth/base';
import type { SlicedSearch } from '@berth/engine';
import {
  byQueueOrder,
  type Consumer,
  type Fleet,
  orderKeysOf,
  type Provider,
  type QueuePosition,
  type QueueRank,
  rankOf,
  type WorkloadEntity,
} from '@berth/state';
import type { Queued } from './fair-queue.ts';

/** Consumers with the same needs. If the first fails, the others would fail too. */
export interface EquivalenceClass {
  readonly key: string;
  /** The root providers that have changed since it failed. Undefined if it has not failed. */
  changedSinceFailure(): readonly Provider[] | undefined;
  inOrder(): Iterable<{ readonly consumer: Consumer; readonly rank: QueueRank }>;
}

export interface Entry extends HeapItem {
  readonly consumer: Consumer;
  readonly workload: WorkloadEntity;
  /** Without the guarantor, which changes with its tenant's use. */
  readonly rank: QueueRank;
  readonly peers: Peers;
}

/** An attempt that needs another slice, and the fleet's version and the number of wake-ups when it began. */
interface UnfinishedAttempt {
  readonly entry: Entry;
  readonly search: SlicedSearch;
  readonly version: number;
  readonly wakeUps: number;
}

export class Peers implements EquivalenceClass, Queued {
  readonly key: string;
  readonly entries = new Heap<Entry>((a, b) => byQueueOrder(a.rank, b.rank) < 0);
  heapIndex = -1;
  /** The fleet's version when its first consumer failed. */
  failedAt: number | undefined;
  unfinished: UnfinishedAttempt | undefined;
  /** Whether its next attempt is not the first: it has failed here, or its first consumer is a boot that has. */
  isRetry = false;
  readonly tenant: string | undefined;
  /** How the tenants stood at its last attempt. */
  #standing: { readonly terms: string; readonly borrowed: number } | undefined;
  readonly #fleet: Fleet;

  constructor(key: string, tenant: string | undefined, fleet: Fleet) {
    this.key = key;
    this.tenant = tenant;
    this.#fleet = fleet;
  }

  get rank(): QueueRank {
    return (this.entries.first as Entry).rank;
  }

  currentPlace(): Omit<QueuePosition, 'shares'> {
    const { consumer, workload } = this.entries.first as Entry;
    return { rank: rankOf(consumer, workload, this.#fleet), keys: orderKeysOf(workload.definition, this.#fleet) };
  }

  /** Forgets its failure if quotas may now let it evict more, which no change of a host would show. */
  updateStanding({ guarantor }: QueueRank): void {
    const { version, borrowed } = this.#fleet.tenants;
    const terms = version === 0 ? '' : JSON.stringify([version, guarantor]);
    if (terms !== this.#standing?.terms || borrowed > this.#standing.borrowed) this.failedAt = undefined;
    this.#standing = { terms, borrowed };
  }

  changedSinceFailure(): readonly Provider[] | undefined {
    return this.failedAt === undefined ? undefined : this.#fleet.changedSince(this.failedAt);
  }

  inOrder(): Iterable<Entry> {
    return this.entries.inOrder();
  }
}
