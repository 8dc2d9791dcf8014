import { isDeepStrictEqual } from 'node:util';
import { getOrInsert } from '@berth/base';
import { SlicedSearch, SliceEnded, unlessPluginFails } from '@berth/engine';
import {
  type Consumer,
  equivalenceKeyOf,
  evictionCeilingOf,
  type Fleet,
  isWaitingBoot,
  poolSharesOf,
  poolsWithSharesOf,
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
  /** Each class is in one of these three: to be tried, failed in this pass, or to be retried when there is time. */
  readonly #active: FairQueue<Peers>;
  readonly #failed = new Set<Peers>();
  readonly #postponed = new Set<Peers>();
  #wakeUps = 0;

  constructor(scheduling: SchedulingContext, leaving: LeavingInstances, handler: ConsumerHandler) {
    this.#fleet = scheduling.fleet;
    this.#active = new FairQueue(scheduling.fleet);
    this.#scheduling = scheduling;
    this.#leaving = leaving;
    this.#handler = handler;
  }

  get hasWork(): boolean {
    return !this.#active.isEmpty || this.#stale.size + this.#postponed.size > 0;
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
   * Makes the classes that have failed due for another attempt. Those behind a postponed class of their priority stay
   * failed, or the last classes would starve. Returns whether none stayed.
   */
  startPass(): boolean {
    this.#active.refresh();
    const postponed = new Set([...this.#postponed].map(({ rank }) => rank.priority));
    for (const peers of this.#failed) if (!postponed.has(peers.rank.priority)) this.#activate(peers);
    return this.#failed.size === 0;
  }

  resumePostponed(): void {
    for (const peers of this.#postponed) this.#activate(peers);
  }

  /** The classes that are still to be tried in this pass. */
  activeClasses(): Iterable<EquivalenceClass> {
    return this.#active.items();
  }

  /** The priority of the next class, if it has failed before. */
  nextRetryPriority(): number | undefined {
    this.#refresh();
    const peers = this.#active.first;
    return peers?.isRetry ? peers.rank.priority : undefined;
  }

  /** Without `mayRetry`, a class that has failed before is postponed. */
  step(minPriority: number, mayRetry = true): readonly BackgroundDecision[] | undefined {
    this.#refresh();
    const peers = this.#active.first;
    const entry = peers?.entries.first;
    if (!peers || !entry) return undefined;
    const rank = this.#active.rankOf(peers);
    if (evictionCeilingOf(rank) < minPriority) return undefined;
    peers.updateStanding(rank);
    if (peers.failedAt === this.#fleet.version) return this.#setAside(peers, this.#failed);
    if (peers.isRetry && !mayRetry) return this.#setAside(peers, this.#postponed);
    const { consumer } = entry;
    if (!unlessPluginFails(() => this.#handler.isEligible?.(consumer) ?? true)) {
      [peers.failedAt, peers.isRetry] = [undefined, true];
      return this.#setAside(peers, this.#failed);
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
    peers.isRetry = peers.failedAt !== undefined;
    if (!attempt || attempt === 'failed')
      return this.#setAside(peers, mayHaveMissedChange ? this.#postponed : this.#failed);
    this.#dequeue(entry);
    return attempt;
  }

  #setAside(peers: Peers, among: Set<Peers>): [] {
    this.#active.remove(peers);
    among.add(peers);
    return [];
  }

  #activate(peers: Peers): void {
    this.#failed.delete(peers);
    this.#postponed.delete(peers);
    this.#active.put(peers);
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
    const peers = getOrInsert(this.#classes, key, () => new Peers(key, workload.definition.tenant, this.#fleet));
    const entry = { consumer, workload, rank, peers, heapIndex: -1 };
    peers.entries.put(entry);
    if (peers.entries.first !== entry) return entry;
    peers.failedAt = undefined;
    peers.isRetry = isWaitingBoot(consumer);
    this.#activate(peers);
    return entry;
  }

  #dequeue(entry: Entry): void {
    const { peers } = entry;
    if (entry.heapIndex < 0) return;
    const wasActive = this.#active.has(peers);
    this.#active.remove(peers);
    peers.entries.remove(entry);
    if (peers.entries.first) {
      if (wasActive) this.#active.put(peers);
      return;
    }
    this.#classes.delete(peers.key);
    this.#failed.delete(peers);
    this.#postponed.delete(peers);
  }
}

/** The fleet builds a workload's entity anew for each read, so identity says nothing. */
function isSameWorkload(a: WorkloadEntity, b: WorkloadEntity | undefined): boolean {
  return a.arrival === b?.arrival && a.endsAt === b.endsAt && isDeepStrictEqual(a.definition, b.definition);
}
