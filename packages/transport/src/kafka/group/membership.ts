import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Topic } from '@berth/api';
import { FatalError, Notifier, systemClock } from '@berth/base';
import { LeaseHolder } from '../../log/lease.ts';
import type { ConsumerMembership, Lease } from '../../log/log.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { ERROR, hasCode } from '../protocol/errors.ts';
import { GroupProtocol, SESSION_TIMEOUT_MS } from './group-protocol.ts';

const HEARTBEAT_MS = 500;
const REJOIN_PAUSE_MS = 250;
const LEAVE_TIMEOUT_MS = 1000;
const FATAL_ERRORS = [ERROR.groupAuthorizationFailed, ERROR.invalidSessionTimeout, ERROR.inconsistentGroupProtocol];

/**
 * Turns consumer group membership into a lease. It runs two loops: one rejoins the group when needed, and one sends
 * heartbeats, even during a join. Only a successful heartbeat confirms a lease, and the lease expires one session
 * timeout after that heartbeat was sent.
 */
export class KafkaMembership implements ConsumerMembership {
  readonly #cluster: Cluster;
  readonly #member: GroupProtocol;
  readonly #onLeave: () => void;
  readonly #holder = new LeaseHolder();
  readonly #stopping = new AbortController();
  /** Wakes both loops when a join or a heartbeat is due. */
  readonly #wakeUp = new Notifier(systemClock);
  readonly #confirmed = new Notifier(systemClock);
  #joinDue = true;
  #joinCount = 0;
  #heartbeatDue = false;
  /** When the latest heartbeat that confirmed the member's partitions was sent. */
  #confirmedAt = Number.NEGATIVE_INFINITY;
  #expiry: NodeJS.Timeout | undefined;
  #leaving: Promise<void> | undefined;

  constructor(cluster: Cluster, group: string, topic: Topic, onLeave: () => void) {
    this.#cluster = cluster;
    this.#member = new GroupProtocol(cluster, group, topic);
    this.#onLeave = onLeave;
    void this.#joinLoop();
    void this.#heartbeatLoop();
  }

  async lease(signal: AbortSignal): Promise<Lease> {
    const calledAt = performance.now();
    this.#heartbeatNow();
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
    // If the coordinator can't be reached, it drops the member when the session times out.
    const leaveRequest = this.#member.leave().catch(() => undefined);
    await Promise.race([leaveRequest, delay(LEAVE_TIMEOUT_MS, undefined, { ref: false })]);
    this.#member.close();
    this.#onLeave();
  }

  async #joinLoop(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      try {
        if (this.#joinDue || (await this.#member.hasNewPartitions())) await this.#join();
        if (!this.#joinDue) await this.#wakeUp.wait(signal, HEARTBEAT_MS);
      } catch (error) {
        this.#revokeIfReassigned();
        if (hasCode(error, ERROR.rebalanceInProgress)) continue;
        this.#handleFailure(error);
        await new Notifier(systemClock).wait(signal, REJOIN_PAUSE_MS);
      }
    }
  }

  async #join(): Promise<void> {
    this.#joinDue = true;
    await this.#member.join();
    this.#joinDue = false;
    this.#joinCount++;
    this.#revokeIfReassigned();
    this.#heartbeatNow();
  }

  async #heartbeatLoop(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      this.#heartbeatDue = false;
      if (this.#member.hasJoined) await this.#heartbeat().catch((error: unknown) => this.#handleFailure(error));
      if (!this.#heartbeatDue) await this.#wakeUp.wait(signal, HEARTBEAT_MS);
    }
  }

  async #heartbeat(): Promise<void> {
    const sentAt = performance.now();
    const joinCount = this.#joinCount;
    const status = await this.#member.heartbeat();
    const remainingMs = sentAt + SESSION_TIMEOUT_MS - performance.now();
    this.#revokeIfReassigned();
    if (this.#stopping.signal.aborted) return;
    if (status === 'stable' || status === 'rebalancing') this.#expireIn(remainingMs);
    // A heartbeat that was sent before the last join says nothing about the current generation.
    if (joinCount !== this.#joinCount && status !== 'dropped') return;
    if (status !== 'stable') this.#joinNow();
    else if (!this.#joinDue && remainingMs > 0) this.#confirm(sentAt);
  }

  #confirm(sentAt: number): void {
    this.#confirmedAt = sentAt;
    this.#holder.assign(this.#member.partitions);
    this.#confirmed.notify();
  }

  #expireIn(delayMs: number): void {
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => this.#holder.revoke(), Math.max(delayMs, 0));
  }

  #revokeIfReassigned(): void {
    if (!isDeepStrictEqual(this.#holder.lease?.partitions, this.#member.partitions)) this.#holder.revoke();
  }

  #joinNow(): void {
    this.#joinDue = true;
    this.#wakeUp.notify();
  }

  #heartbeatNow(): void {
    this.#heartbeatDue = true;
    this.#wakeUp.notify();
  }

  #handleFailure(error: unknown): void {
    const { groupId } = this.#member;
    const cause = (error as Error).message;
    if (hasCode(error, ...FATAL_ERRORS)) this.#stop(new FatalError(`Kafka refuses the group ${groupId}: ${cause}`));
    if (this.#stopping.signal.aborted) return;
    this.#cluster.logger.debug({ groupId, cause }, 'a group request failed');
    this.#cluster.clearMetadata();
  }

  #stop(reason: Error): void {
    this.#stopping.abort(reason);
    clearTimeout(this.#expiry);
    this.#holder.revoke();
    this.#confirmed.notify();
  }
}
