import { type Parsed, parseBatchBoot, type Request, stringifyJson, workloadOf } from '@berth/api';
import { type Clock, Notifier } from '@berth/base';
import { type Fleet, MAX_OPEN_BATCHES, MAX_OPEN_REQUESTS, type RequestSource } from '@berth/state';
import { bySchedulingOrder, type PendingRequest, queuePriorityOf, TAKES_NO_CAPACITY } from './pending-request.ts';

const MAX_OPEN_BYTES = 64 * 1024 * 1024;
/** A batch request takes this many sequence numbers besides its boots, which keeps the open batches within limits. */
const BATCH_WEIGHT = MAX_OPEN_REQUESTS / MAX_OPEN_BATCHES;

interface Partition {
  /** In offset order, each with its sequence number in the partition. */
  readonly unsettled: Map<PendingRequest, number>;
  nextSequence: number;
}

/**
 * The requests that have been read and are not yet settled. Only the oldest request of each workload is schedulable, so
 * a release can't overtake a boot that is being retried.
 */
export class SchedulingQueue {
  /** Notified when a request enters or leaves the queue. */
  readonly changed: Notifier;
  /** Whether the log is known to hold more requests that the queue could accept. */
  hasBacklog = false;
  readonly #partitions = new Map<number, Partition>();
  /** Has a key for each workload with an unsettled request, and lists that workload's later requests. */
  readonly #blockedByWorkload = new Map<string, PendingRequest[]>();
  readonly #freeing = new Set<PendingRequest>();
  readonly #fleet: Fleet;
  readonly #clock: Clock;
  #schedulable: PendingRequest[] = [];
  #arrivals = 0;
  #size = 0;
  #bytes = 0;

  constructor(fleet: Fleet, clock: Clock) {
    this.#fleet = fleet;
    this.#clock = clock;
    this.changed = new Notifier(clock);
  }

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
    const { unsettled, nextSequence } = this.#partition(partition);
    const [oldest = nextSequence] = unsettled.values();
    return nextSequence - oldest < MAX_OPEN_REQUESTS && this.#bytes < MAX_OPEN_BYTES;
  }

  /** For a batch, it adds the batch itself and then each of its boots. */
  add(source: RequestSource, record: PendingRequest['record'], parsed: Parsed<Request>): void {
    this.#enqueue({ source, record, parsed, isInDryBatch: false });
    if (!parsed.ok || parsed.message.type !== 'batch') return;
    const batch = parsed.message;
    for (const [index, boot] of batch.boots.entries()) {
      this.#enqueue({
        source: { ...source, index },
        record: { key: record.key, value: Buffer.from(stringifyJson(boot)) },
        parsed: parseBatchBoot(batch, index),
        isInDryBatch: batch.dryRun === true,
      });
    }
    this.#partition(source.partition).nextSequence += BATCH_WEIGHT;
  }

  /** Removes and returns the schedulable requests, in scheduling order. */
  takeSchedulable(): PendingRequest[] {
    return this.#schedulable.sort(bySchedulingOrder).splice(0);
  }

  requeue(requests: readonly PendingRequest[]): void {
    for (const pending of requests) this.#schedulable.push(pending);
  }

  remove(pending: PendingRequest): void {
    this.#partition(pending.source.partition).unsettled.delete(pending);
    this.#freeing.delete(pending);
    this.#size -= 1;
    this.#bytes -= sizeOf(pending);
    this.changed.notify();
    const workload = workloadNameOf(pending);
    if (workload === undefined) return;
    const next = this.#blockedByWorkload.get(workload)?.shift();
    if (next) this.#schedulable.push(this.#updatePriority(next));
    else this.#blockedByWorkload.delete(workload);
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
  }: Pick<PendingRequest, 'source' | 'record' | 'parsed' | 'isInDryBatch'>): void {
    const pending = {
      source,
      record,
      parsed,
      isInDryBatch,
      arrival: this.#arrivals++,
      enqueuedAt: this.#clock.now(),
      priority: 0,
      conflicts: 0,
    };
    this.#updatePriority(pending);
    const partition = this.#partition(source.partition);
    partition.unsettled.set(pending, partition.nextSequence++);
    this.#size += 1;
    this.#bytes += sizeOf(pending);
    if (pending.priority === TAKES_NO_CAPACITY) this.#freeing.add(pending);
    const workload = workloadNameOf(pending);
    const blocked = workload === undefined ? undefined : this.#blockedByWorkload.get(workload);
    if (blocked) blocked.push(pending);
    else this.#schedulable.push(pending);
    if (workload !== undefined && !blocked) this.#blockedByWorkload.set(workload, []);
  }

  #updatePriority(pending: PendingRequest): PendingRequest {
    if (pending.parsed.ok) pending.priority = queuePriorityOf(pending.parsed.message, this.#fleet);
    if (pending.priority !== TAKES_NO_CAPACITY) this.#freeing.delete(pending);
    return pending;
  }

  #partition(number: number): Partition {
    const partition = this.#partitions.get(number) ?? { unsettled: new Map(), nextSequence: 0 };
    this.#partitions.set(number, partition);
    return partition;
  }
}

function workloadNameOf({ parsed }: PendingRequest): string | undefined {
  return parsed.ok ? workloadOf(parsed.message) : undefined;
}

function sizeOf({ record: { key, value } }: PendingRequest): number {
  return (key?.length ?? 0) + (value?.length ?? 0);
}
