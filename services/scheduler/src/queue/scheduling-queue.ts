import { decodeMessage, parseBatchBoot, stringifyJson } from '@berth/api';
import { type Clock, getOrInsert, Notifier } from '@berth/base';
import {
  checkRequestAge,
  MAX_OPEN_BATCHES,
  MAX_OPEN_REQUESTS,
  needsClaim,
  type StateStore,
  type WindowEntity,
} from '@berth/state';
import { type PendingRequest, queuePriorityOf, TAKES_NO_CAPACITY } from './pending-request.ts';
import { msUntilRound, nextRound, QueueOrder, type Round } from './queue-order.ts';
import { requestedNameOf, WorkloadOrder } from './workload-order.ts';

/** The partitions share this evenly, so that every scheduler reads equally far into each. */
const MAX_OPEN_BYTES = 64 * 1024 * 1024;

/** What it may hold depends only on the unsettled requests, so that it is the same in every scheduler. */
interface Partition {
  readonly unsettled: Set<PendingRequest>;
  /** By the offset of each batch, how many of its boots, and itself, are unsettled. */
  readonly batches: Map<number, number>;
  bytes: number;
  /** The settled offsets that `removeSettledByOthers` saw last. */
  window?: WindowEntity;
}

/**
 * The requests that have been read and are not yet settled. Only the oldest request of each workload is schedulable, so
 * a release can't overtake a boot. The queue also holds the requests of other schedulers' partitions, only to keep that
 * order.
 */
export class SchedulingQueue {
  /** Notified when a request enters or leaves the queue. */
  readonly changed: Notifier;
  /** Whether the log is known to hold more requests that the queue could accept. */
  hasBacklog = false;
  readonly turns = new QueueOrder();
  readonly #partitions = new Map<number, Partition>();
  readonly #ownPartitions: ReadonlySet<number>;
  readonly #order = new WorkloadOrder();
  readonly #freeing = new Set<PendingRequest>();
  readonly #state: StateStore;
  readonly #clock: Clock;
  #schedulable: PendingRequest[] = [];
  #size = 0;

  constructor(state: StateStore, ownPartitions: readonly number[], clock: Clock) {
    this.#state = state;
    this.#ownPartitions = new Set(ownPartitions);
    this.#clock = clock;
    this.changed = new Notifier(clock);
  }

  /** The number of requests that this scheduler must decide. */
  get size(): number {
    return this.#size;
  }

  get hasMultipleRequests(): boolean {
    return this.#size > 1;
  }

  get hasSchedulable(): boolean {
    return this.#schedulable.length > 0;
  }

  /**
   * Whether one more request of the partition keeps its settled offsets in the ledger, and our memory, within limits.
   */
  canAccept(partition: number): boolean {
    const { unsettled, batches, bytes } = this.#partition(partition);
    const maxBytes = MAX_OPEN_BYTES / this.#partitions.size;
    return unsettled.size < MAX_OPEN_REQUESTS && batches.size < MAX_OPEN_BATCHES && bytes < maxBytes;
  }

  /**
   * Adds a record, or for a batch the batch itself and then each of its boots. Returns those that this scheduler must
   * decide. None of them is schedulable before it is passed to `activate`.
   */
  add(source: PendingRequest['source'], record: PendingRequest['record']): PendingRequest[] {
    const parsed = decodeMessage('requests', record.value);
    const parts = [{ source, record, parsed, isInDryBatch: false }];
    if (parsed.ok && parsed.message.type === 'batch') {
      const batch = parsed.message;
      for (const [index, boot] of batch.boots.entries()) {
        parts.push({
          source: { ...source, index },
          record: { key: record.key, value: Buffer.from(stringifyJson(boot)) },
          parsed: parseBatchBoot(batch, index),
          isInDryBatch: batch.dryRun === true,
        });
      }
    }
    const window = this.#state.settledOffsets(source.partition);
    const added = parts.filter((part) => needsClaim(window, part.source)).map((part) => this.#enqueue(part));
    return this.#ownPartitions.has(source.partition) ? added : [];
  }

  /** Call it once the queue holds every request that is older than these, from all partitions. */
  activate(requests: readonly PendingRequest[]): void {
    for (const pending of requests) pending.isActive = true;
    for (const pending of requests) {
      const workload = requestedNameOf(pending);
      if (workload === undefined) this.#schedulable.push(pending);
      else this.#advance(workload, pending);
    }
    if (requests.length > 0) this.changed.notify();
  }

  /** Removes and returns the requests that may be decided now. */
  takeRound(): Round {
    const round = nextRound(this.#schedulable, this.#clock.now());
    this.#schedulable = round.staying;
    return round;
  }

  /** How long until `takeRound` returns a request, unless the queue changes first. It may be infinite. */
  msUntilRound(): number {
    return msUntilRound(this.#schedulable, this.#clock.now());
  }

  requeue(requests: readonly PendingRequest[]): void {
    for (const pending of requests) this.#schedulable.push(pending);
  }

  remove(pending: PendingRequest): void {
    const partition = this.#partition(pending.source.partition);
    partition.unsettled.delete(pending);
    count(pending, partition, -1);
    this.#freeing.delete(pending);
    this.turns.leave(pending);
    if (this.#ownPartitions.has(pending.source.partition)) this.#size -= 1;
    this.changed.notify();
    const workload = requestedNameOf(pending);
    if (workload === undefined) return;
    this.#order.remove(workload, pending);
    this.#advance(workload, pending);
  }

  /** Removes the requests of other schedulers that the ledger shows as settled. */
  removeSettledByOthers(): void {
    for (const [number, partition] of this.#partitions) {
      const window = this.#state.settledOffsets(number);
      if (this.#ownPartitions.has(number) || window === partition.window) continue;
      partition.window = window;
      for (const pending of partition.unsettled) if (!needsClaim(window, pending.source)) this.remove(pending);
    }
  }

  /** Whether an earlier request that may free capacity is still unsettled. */
  hasEarlierFreeingRequest({ arrival }: PendingRequest): boolean {
    const [oldest] = this.#freeing;
    return oldest !== undefined && oldest.arrival < arrival;
  }

  #enqueue({
    source,
    record,
    parsed,
    isInDryBatch,
  }: Pick<PendingRequest, 'source' | 'record' | 'parsed' | 'isInDryBatch'>): PendingRequest {
    const enqueuedAt = this.#clock.now();
    const { caller, arrival } = this.turns.enter({ parsed, source });
    const pending = {
      source,
      record,
      parsed,
      isInDryBatch,
      arrival,
      caller,
      inFlight: 0,
      enqueuedAt,
      expired: checkRequestAge(source, enqueuedAt, this.#state.fleet.policy),
      isActive: false,
      priority: 0,
      conflicts: 0,
      spentMs: 0,
    };
    const partition = this.#partition(source.partition);
    partition.unsettled.add(pending);
    count(pending, partition, 1);
    const workload = requestedNameOf(pending);
    if (workload !== undefined) this.#order.add(workload, pending);
    if (!this.#ownPartitions.has(source.partition)) return pending;
    this.#size += 1;
    if (this.#updatePriority(pending).priority === TAKES_NO_CAPACITY) this.#freeing.add(pending);
    return pending;
  }

  #advance(workload: string, changed: PendingRequest): void {
    for (const next of this.#order.takeNext(workload, changed)) this.#schedulable.push(this.#updatePriority(next));
  }

  #updatePriority(pending: PendingRequest): PendingRequest {
    if (pending.parsed.ok) pending.priority = queuePriorityOf(pending.parsed.message, this.#state.fleet);
    if (pending.priority !== TAKES_NO_CAPACITY) this.#freeing.delete(pending);
    return pending;
  }

  #partition(number: number): Partition {
    return getOrInsert(this.#partitions, number, () => ({ unsettled: new Set(), batches: new Map(), bytes: 0 }));
  }
}

function count({ source, record, parsed }: PendingRequest, partition: Partition, sign: 1 | -1): void {
  partition.bytes += sign * ((record.key?.length ?? 0) + (record.value?.length ?? 0));
  if (source.index === undefined && !(parsed.ok && parsed.message.type === 'batch')) return;
  const left = (partition.batches.get(source.offset) ?? 0) + sign;
  if (left > 0) partition.batches.set(source.offset, left);
  else partition.batches.delete(source.offset);
}
