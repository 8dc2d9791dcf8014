import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Topic } from '@berth/contracts';
import { Bell, FatalError, systemClock } from '@berth/runtime';
import { Leaseholder } from '../leaseholder.ts';
import type { Lease, Membership } from '../log.ts';
import type { Cluster } from './cluster.ts';
import { GroupMember, SESSION_MS } from './group-member.ts';
import { ERROR, hasCode } from './protocol.ts';

const HEARTBEAT_MS = 500;
const REJOIN_PAUSE_MS = 250;
const LEAVE_TIMEOUT_MS = 1000;
const REFUSALS = [
  ERROR.groupAuthorizationFailed,
  ERROR.invalidSessionTimeout,
  ERROR.inconsistentGroupProtocol,
];

/**
 * Runs two loops: one joins whenever that is due, and one sends heartbeats, even during a join. Only a heartbeat
 * grants a lease, and a lease runs out one session after the last answered heartbeat was sent.
 */
export class KafkaMembership implements Membership {
  readonly #cluster: Cluster;
  readonly #member: GroupMember;
  readonly #onLeave: () => void;
  readonly #holder = new Leaseholder();
  readonly #stopping = new AbortController();
  /** Wakes the loops when they have work. */
  readonly #work = new Bell(systemClock);
  readonly #confirmed = new Bell(systemClock);
  #joinDue = true;
  #joinCount = 0;
  #heartbeatDue = false;
  /** When the latest heartbeat that confirmed the member's partitions was sent. */
  #confirmedAt = Number.NEGATIVE_INFINITY;
  #expiry: NodeJS.Timeout | undefined;
  #leaving: Promise<void> | undefined;

  constructor(cluster: Cluster, group: string, topic: Topic, onLeave: () => void) {
    this.#cluster = cluster;
    this.#member = new GroupMember(cluster, group, topic);
    this.#onLeave = onLeave;
    void this.#keepJoined();
    void this.#keepBeating();
  }

  async lease(signal: AbortSignal): Promise<Lease> {
    const calledAt = performance.now();
    this.#beatNow();
    for (;;) {
      signal.throwIfAborted();
      this.#stopping.signal.throwIfAborted();
      if (this.#holder.lease && this.#confirmedAt >= calledAt) return this.#holder.lease;
      await this.#confirmed.wait(signal);
    }
  }

  leave(): Promise<void> {
    this.#leaving ??= this.#leave();
    return this.#leaving;
  }

  async #leave(): Promise<void> {
    this.#stop(new Error('the member has left its group'));
    // If the coordinator can't be told, the session's end will tell it.
    const told = this.#member.leave().catch(() => undefined);
    await Promise.race([told, delay(LEAVE_TIMEOUT_MS, undefined, { ref: false })]);
    this.#member.close();
    this.#onLeave();
  }

  async #keepJoined(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      try {
        if (this.#joinDue || (await this.#member.seesAddedPartitions())) await this.#join();
        if (!this.#joinDue) await this.#work.wait(signal, HEARTBEAT_MS);
      } catch (error) {
        this.#surrenderIfReassigned();
        if (hasCode(error, ERROR.rebalanceInProgress)) continue;
        this.#noteFailure(error);
        await new Bell(systemClock).wait(signal, REJOIN_PAUSE_MS);
      }
    }
  }

  async #join(): Promise<void> {
    this.#joinDue = true;
    await this.#member.join();
    this.#joinDue = false;
    this.#joinCount++;
    this.#surrenderIfReassigned();
    this.#beatNow();
  }

  async #keepBeating(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      this.#heartbeatDue = false;
      if (this.#member.admitted) await this.#beat().catch((error: unknown) => this.#noteFailure(error));
      if (!this.#heartbeatDue) await this.#work.wait(signal, HEARTBEAT_MS);
    }
  }

  async #beat(): Promise<void> {
    const sentAt = performance.now();
    const joinCount = this.#joinCount;
    const standing = await this.#member.heartbeat();
    const remainingMs = sentAt + SESSION_MS - performance.now();
    this.#surrenderIfReassigned();
    if (this.#stopping.signal.aborted) return;
    if (standing === 'stable' || standing === 'rebalancing') this.#expireIn(remainingMs);
    // What a heartbeat from before the last join says about rebalancing is old news.
    if (joinCount !== this.#joinCount && standing !== 'dropped') return;
    if (standing !== 'stable') this.#joinNow();
    else if (!this.#joinDue && remainingMs > 0) this.#confirm(sentAt);
  }

  #confirm(sentAt: number): void {
    this.#confirmedAt = sentAt;
    this.#holder.hold(this.#member.partitions);
    this.#confirmed.ring();
  }

  #expireIn(delayMs: number): void {
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => this.#holder.end(), Math.max(delayMs, 0));
  }

  #surrenderIfReassigned(): void {
    if (!isDeepStrictEqual(this.#holder.lease?.partitions, this.#member.partitions)) this.#holder.end();
  }

  #joinNow(): void {
    this.#joinDue = true;
    this.#work.ring();
  }

  #beatNow(): void {
    this.#heartbeatDue = true;
    this.#work.ring();
  }

  #noteFailure(error: unknown): void {
    const { groupId } = this.#member;
    const cause = (error as Error).message;
    if (hasCode(error, ...REFUSALS))
      this.#stop(new FatalError(`Kafka refuses the group ${groupId}: ${cause}`));
    if (this.#stopping.signal.aborted) return;
    this.#cluster.logger.debug({ groupId, cause }, 'a group request failed');
    this.#cluster.forgetRoutes();
  }

  #stop(reason: Error): void {
    this.#stopping.abort(reason);
    clearTimeout(this.#expiry);
    this.#holder.end();
    this.#confirmed.ring();
  }
}
