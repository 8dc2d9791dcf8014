import { isDeepStrictEqual } from 'node:util';
import { getOrInsert } from '@berth/base';
import { SlicedSearch, SliceEnded, unlessPluginFails } from '@berth/engine';
import {
  byQueuePosition,
  type Consumer,
  equivalenceKeyOf,
  evictionCeilingOf,
  type Fleet,
  isWaitingBoot,
  poolSharesOf,
  poolsWithSharesOf,
  type QueuePosition,
  taskOf,
  type WorkloadEntity,
} from '@berth/state';
import { needsFreshState } from '../claims/claim-protocol.ts';
import type { BackgroundDecision } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import { FairQueue } from './fair-queue.ts';
import type { LeavingInstances } from './leaving-instances.ts';
import { type Entry, type EquivalenceClass, Peers } from './peers.ts';
import type { Reconciler } from './reconciler.ts';

/** `failed` blocks the consumer's class until the fleet changes. */
export type Attempt = readonly BackgroundDecision[] | 'failed';

/** What a `ConsumerQueue` tries to do for each consumer. */
export interface ConsumerHandler {
  appliesTo(consumer: Consumer): boolean;
  mayFitWhenPeersFail(consumer: Consumer): boolean;
  /** A cheap check in every pass, for what no change of a host would show. If it fails, so does the whole class. */
  isEligible?(consumer: Consumer): boolean;
  attempt(consumer: Consumer, peers: EquivalenceClass): Attempt;
}

/**
 * The waits and the instances that must move, in the order of `byQueuePosition`. A consumer that fails blocks
 * only its own equivalence class, so a pass costs one failed attempt for each class.
 */
export class ConsumerQueue implements Reconciler {
  readonly #fleet: Fleet;
  readonly #scheduling: SchedulingContext;
  readonly #leaving: LeavingInstances;
  readonly #handler: ConsumerHandler;
  readonly #classes = new Map<string, Peers>();
  readonly #entries = new Map<string, Entry[]>();
  readonly #stale = new Set<string>();
  /** Each class is in one of these: due for its first attempt, due for another, or failed in this pass, by priority. */
  readonly #fresh: FairQueue<Peers>;
  readonly #retries: FairQueue<Peers>;
  readonly #failed = new Map<number, Set<Peers>>();
  /** Whether the present pass has had to leave retries for later. */
  #isBehind = false;
  #wakeUps = 0;

  constructor(scheduling: SchedulingContext, leaving: LeavingInstances, handler: ConsumerHandler) {
    this.#fleet = scheduling.fleet;
    this.#fresh = new FairQueue(scheduling.fleet);
    this.#retries = new FairQueue(scheduling.fleet);
    this.#scheduling = scheduling;
    this.#leaving = leaving;
    this.#handler = handler;
  }

  hasWork(mayRetry = true): boolean {
    return !this.#fresh.isEmpty || this.#stale.size > 0 || (mayRetry && !this.#retries.isEmpty);
  }

  /** Call it at every change of the state. */
  wake(): void {
    this.#wakeUps += 1;
  }

  /** Call it when a workload, one of its consumers, or the handler's `appliesTo` for one of them has changed. */
  markChanged(workload: string): void {
    const mayHaveConsumers = this.#fleet.hasWaits(workload) || !this.#leaving.isEmpty;
    if (mayHaveConsumers || this.#entries.has(workload)) this.#stale.add(workload);
  }

  /** Like `markChanged`, for a change that may help the workload's consumers although no provider has changed. */
  retry(workload: string): void {
    for (const entry of this.#entries.get(workload) ?? []) this.#dequeue(entry);
    this.markChanged(workload);
  }

  /**
   * Makes the classes that have failed due for another attempt. While a pass is behind, only higher priorities than its
   * next one are, or the last classes would starve. Returns whether none stayed.
   */
  startPass(): boolean {
    this.#fresh.refresh();
    this.#retries.refresh();
    const next = this.#isBehind ? this.#retries.first : undefined;
    this.#isBehind = next !== undefined;
    for (const [priority, failed] of this.#failed) {
      if (next && priority <= next.priority) continue;
      this.#failed.delete(priority);
      for (const peers of failed) this.#retries.put(peers);
    }
    return this.#failed.size === 0;
  }

  /** The classes that are still to be tried in this pass. */
  activeClasses(): EquivalenceClass[] {
    return [...this.#fresh.items(), ...this.#retries.items()];
  }

  /** The priority of the next class, if it has failed before. */
  nextRetryPriority(): number | undefined {
    this.#refresh();
    const isRetryNext = this.#fresh.isEmpty || this.#nextQueue(true) === this.#retries;
    return isRetryNext ? this.#retries.likelyFirst?.priority : undefined;
  }

  /** Without `mayRetry`, the classes that have failed before are passed over. */
  step(minPriority: number, mayRetry = true): readonly BackgroundDecision[] | undefined {
    const queue = this.#nextQueue(mayRetry);
    const peers = queue.first;
    const entry = peers?.entries.first;
    if (!peers || !entry) return undefined;
    const { rank } = queue.positionOf(peers);
    if (evictionCeilingOf(rank) < minPriority) return undefined;
    peers.updateStanding(rank);
    if (peers.failedAt === this.#fleet.version) return this.#fail(peers);
    const { consumer } = entry;
    if (!unlessPluginFails(() => this.#handler.isEligible?.(consumer) ?? true)) {
      peers.failedAt = undefined;
      return this.#fail(peers);
    }
    const { engine, clock } = this.#scheduling;
    const own =
      peers.unfinished?.entry === entry
        ? peers.unfinished
        : { entry, search: new SlicedSearch(clock), version: this.#fleet.version, wakeUps: this.#wakeUps };
    peers.unfinished = undefined;
    const work = (): Attempt | undefined =>
      unlessPluginFails(() => (this.#handler.appliesTo(consumer) ? this.#handler.attempt(consumer, peers) : []));
    let attempt: Attempt | undefined;
    try {
      attempt = engine.within(own.search, work);
    } catch (error) {
      if (!(error instanceof SliceEnded)) throw error;
      peers.unfinished = own;
      return [];
    }
    const mayHaveMissedChange = own.wakeUps !== this.#wakeUps;
    if (mayHaveMissedChange && attempt !== 'failed' && attempt?.some(({ claim }) => needsFreshState(claim))) {
      // The victims may not be needed any more. The caches are filled now, so one step is enough to find out.
      for (const { tentative } of attempt.toReversed()) tentative?.undo();
      own.search.restart({ isLastAttempt: true });
      attempt = engine.within(own.search, work);
    }
    if (attempt === 'failed') peers.failedAt = mayHaveMissedChange ? own.version : this.#fleet.version;
    // After a plugin's error it is unknown which hosts were searched.
    else peers.failedAt = attempt ? undefined : 0;
    if (!attempt || attempt === 'failed') return this.#fail(peers);
    // The next of its class is as likely to fit.
    this.#activate(peers, this.#fresh);
    this.#dequeue(entry);
    return attempt;
  }

  #nextQueue(mayRetry: boolean): FairQueue<Peers> {
    this.#refresh();
    this.#isBehind ||= !mayRetry;
    if (!mayRetry || this.#retries.isEmpty) return this.#fresh;
    if (this.#fresh.isEmpty) return this.#retries;
    const [fresh, retry] = [this.#fresh, this.#retries].map((queue) => queue.positionOf(queue.first as Peers));
    return byQueuePosition(fresh as QueuePosition, retry as QueuePosition) < 0 ? this.#fresh : this.#retries;
  }

  #fail(peers: Peers): [] {
    this.#remove(peers);
    getOrInsert(this.#failed, peers.priority, () => new Set()).add(peers);
    return [];
  }

  #activate(peers: Peers, queue: FairQueue<Peers>): void {
    this.#remove(peers);
    queue.put(peers);
  }

  #remove(peers: Peers): void {
    this.#fresh.remove(peers);
    this.#retries.remove(peers);
    const failed = this.#failed.get(peers.priority);
    if (failed?.delete(peers) && failed.size === 0) this.#failed.delete(peers.priority);
  }

  #refresh(): void {
    for (const name of this.#stale) {
      const workload = this.#fleet.workload(name);
      const leaving = this.#leaving.isEmpty ? [] : [...(workload?.instances.values() ?? [])];
      const consumers = new Set(
        [...(workload?.waits.values() ?? []), ...leaving.filter((instance) => this.#leaving.has(instance))].filter(
          (consumer) => this.#handler.appliesTo(consumer),
        ),
      );
      const entries = (this.#entries.get(name) ?? []).filter((entry) => {
        const isCurrent =
          entry.heapIndex >= 0 && isSameWorkload(entry.workload, workload?.entity) && consumers.delete(entry.consumer);
        if (!isCurrent) this.#dequeue(entry);
        return isCurrent;
      });
      if (workload) for (const consumer of consumers) entries.push(this.#enqueue(consumer, workload.entity));
      if (entries.length > 0) this.#entries.set(name, entries);
      else this.#entries.delete(name);
    }
    this.#stale.clear();
  }

  #enqueue(consumer: Consumer, workload: WorkloadEntity): Entry {
    const { needs, instances } = taskOf(consumer, this.#fleet);
    const rank = { ...needs.rank, guarantor: undefined };
    const kind = consumer.type === 'instance' ? consumer.host : isWaitingBoot(consumer);
    // `needs` leaves out the shares in draining pools, and a drain may be called off while the entry is queued.
    const pools = poolsWithSharesOf({
      shares: consumer.type === 'wait' ? consumer.shares : poolSharesOf(consumer, this.#fleet),
    });
    const key =
      JSON.stringify([kind, pools, workload.endsAt, this.#handler.mayFitWhenPeersFail(consumer) && rank]) +
      equivalenceKeyOf(needs, instances.length);
    const peers = getOrInsert(this.#classes, key, () => new Peers(key, workload.definition, this.#fleet));
    const entry = { consumer, workload, rank, peers, heapIndex: -1 };
    peers.entries.put(entry);
    if (peers.entries.first !== entry) return entry;
    peers.failedAt = undefined;
    // A boot has failed once already, as a request.
    this.#activate(peers, isWaitingBoot(consumer) ? this.#retries : this.#fresh);
    return entry;
  }

  #dequeue(entry: Entry): void {
    const { peers } = entry;
    if (entry.heapIndex < 0) return;
    const queue = [this.#fresh, this.#retries].find((each) => each.has(peers));
    queue?.remove(peers);
    peers.entries.remove(entry);
    if (peers.entries.first) {
      queue?.put(peers);
      return;
    }
    this.#classes.delete(peers.key);
    this.#remove(peers);
  }
}

/** The fleet builds a workload's entity anew for each read, so identity says nothing. */
function isSameWorkload(a: WorkloadEntity, b: WorkloadEntity | undefined): boolean {
  return a.arrival === b?.arrival && a.endsAt === b.endsAt && isDeepStrictEqual(a.definition, b.definition);
}
