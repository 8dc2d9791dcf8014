import { type Definition, priorityOf } from '@berth/api';
import { Heap, type HeapItem } from '@berth/base';
import type { SlicedSearch } from '@berth/engine';
import {
  byQueueOrder,
  type Consumer,
  type Fleet,
  isAdmitted,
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
  readonly priority: number;
  readonly tenant: string | undefined;
  /** How the tenants stood at its last attempt. */
  #standing = '';
  readonly #fleet: Fleet;

  constructor(key: string, definition: Definition, fleet: Fleet) {
    this.key = key;
    this.tenant = definition.tenant;
    this.priority = priorityOf(definition);
    this.#fleet = fleet;
  }

  currentPlace(): Omit<QueuePosition, 'shares'> {
    const { consumer, workload } = this.entries.first as Entry;
    return { rank: rankOf(consumer, workload, this.#fleet), keys: orderKeysOf(workload.definition, this.#fleet) };
  }

  /** Forgets its failure if quotas may now let it evict more, which no change of a host would show. */
  updateStanding({ guarantor }: QueueRank): void {
    const { version, borrowings } = this.#fleet.tenants;
    const hasRoom = guarantor !== undefined && isAdmitted((this.entries.first as Entry).consumer, this.#fleet);
    const standing = version === 0 ? '' : JSON.stringify([version, borrowings, guarantor, hasRoom]);
    if (standing !== this.#standing) this.failedAt = undefined;
    this.#standing = standing;
  }

  changedSinceFailure(): readonly Provider[] | undefined {
    return this.failedAt === undefined ? undefined : this.#fleet.changedSince(this.failedAt);
  }

  inOrder(): Iterable<Entry> {
    return this.entries.inOrder();
  }
}
