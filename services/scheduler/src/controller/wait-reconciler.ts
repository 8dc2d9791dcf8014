import { canonicalJson } from '@berth/api';
import { Heap, type HeapItem } from '@berth/base';
import { unlessPluginFails } from '@berth/engine';
import {
  byQueueOrder,
  type Fleet,
  type Provider,
  type QueueRank,
  rankOf,
  type WaitEntity,
  type WorkloadEntity,
} from '@berth/state';
import type { BackgroundDecision } from '../claims/decision.ts';
import type { Reconciler } from './reconciler.ts';

export interface QueuedWait {
  readonly wait: WaitEntity;
  readonly workload: WorkloadEntity;
  /** Equal for waits with the same requirements. */
  readonly equivalenceClass: string;
}

/** What a `WaitReconciler` tries to do for each wait. */
export interface WaitHandler {
  appliesTo(wait: WaitEntity): boolean;
  mayFitWhenPeersFail(wait: WaitEntity): boolean;
  /** If the wait has failed before, `changed` lists the root providers that have changed since. */
  attempt(queued: QueuedWait, changed: readonly Provider[] | undefined): BackgroundDecision | undefined;
}

interface Entry extends QueuedWait, HeapItem {
  readonly rank: QueueRank;
  /** The fleet's version at the last failed attempt. */
  failedAt?: number;
  /** The fleet's version at the last attempt that ran to its end, without a plugin error. */
  searchedAt?: number;
}

interface ClassHead extends HeapItem {
  readonly queue: Heap<Entry>;
  readonly rank: QueueRank;
}

const byRank = (a: { rank: QueueRank }, b: { rank: QueueRank }): boolean => byQueueOrder(a.rank, b.rank) < 0;

/**
 * Tries waits in queue order. A wait that fails blocks only its own equivalence class, whose other members would fail
 * too, so a pass costs one failed attempt for each class.
 */
export class WaitReconciler implements Reconciler {
  readonly #fleet: Fleet;
  readonly #handler: WaitHandler;
  readonly #queues = new Map<string, Heap<Entry>>();
  readonly #entries = new Map<string, Entry[]>();
  readonly #stale = new Set<string>();
  #heads = new Heap<ClassHead>(byRank);

  constructor(fleet: Fleet, handler: WaitHandler) {
    this.#fleet = fleet;
    this.#handler = handler;
  }

  /** Call it when a workload, one of its waits, or the handler's `appliesTo` for one of them has changed. */
  markChanged(workload: string): void {
    if (this.#entries.has(workload) || this.#fleet.workload(workload)?.waits.size) this.#stale.add(workload);
  }

  startPass(): void {
    this.#refresh();
    this.#heads = new Heap<ClassHead>(byRank);
    for (const queue of this.#queues.values()) this.#pushHead(queue);
  }

  step(minPriority: number): BackgroundDecision[] | undefined {
    this.#refresh();
    const head = this.#heads.first;
    if (!head || head.rank.priority < minPriority) return undefined;
    this.#heads.remove(head);
    const entry = head.queue.first;
    if (!entry || entry.failedAt === this.#fleet.version) return [];
    const applies = this.#handler.appliesTo(entry.wait);
    const decision = applies ? unlessPluginFails(() => this.#attempt(entry)) : undefined;
    if (applies && !decision) {
      entry.failedAt = this.#fleet.version;
      return [];
    }
    this.#dequeue(entry);
    this.#pushHead(head.queue);
    return decision ? [decision] : [];
  }

  #attempt(entry: Entry): BackgroundDecision | undefined {
    const changed = entry.searchedAt === undefined ? undefined : this.#fleet.changedSince(entry.searchedAt);
    const decision = this.#handler.attempt(entry, changed);
    entry.searchedAt = this.#fleet.version;
    return decision;
  }

  #pushHead(queue: Heap<Entry>): void {
    if (queue.first) this.#heads.put({ queue, rank: queue.first.rank, heapIndex: -1 });
  }

  #refresh(): void {
    for (const name of this.#stale) {
      for (const entry of this.#entries.get(name) ?? []) this.#dequeue(entry);
      const workload = this.#fleet.workload(name);
      const waits = [...(workload?.waits.values() ?? [])].filter((wait) => this.#handler.appliesTo(wait));
      if (workload && waits.length > 0) this.#entries.set(name, this.#enqueue(waits, workload.entity));
      else this.#entries.delete(name);
    }
    this.#stale.clear();
  }

  #enqueue(waits: readonly WaitEntity[], workload: WorkloadEntity): Entry[] {
    const definition = canonicalJson({ ...workload.definition, spec: undefined, count: undefined });
    return waits.map((wait) => {
      const rank = rankOf(wait, workload);
      const key = JSON.stringify([
        wait.instances.length,
        wait.failedOn,
        this.#handler.mayFitWhenPeersFail(wait) && rank,
      ]);
      const entry = { wait, workload, rank, equivalenceClass: key + definition, heapIndex: -1 };
      const queue = this.#queues.get(entry.equivalenceClass) ?? new Heap<Entry>(byRank);
      this.#queues.set(entry.equivalenceClass, queue);
      queue.put(entry);
      return entry;
    });
  }

  #dequeue(entry: Entry): void {
    const queue = this.#queues.get(entry.equivalenceClass);
    queue?.remove(entry);
    if (!queue?.first) this.#queues.delete(entry.equivalenceClass);
  }
}
