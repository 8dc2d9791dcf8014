import type { Topic } from '@berth/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import type { Response } from '../protocol/apis.ts';
import { ERROR, errorFromCode, hasCode, throwIfFailed } from '../protocol/errors.ts';
import { ASSIGNOR, assign, decodeAssignment, encodeSubscription, type MemberPartitions } from './assignor.ts';

export const SESSION_TIMEOUT_MS = 6000;
/** Longer than the session timeout, so that a rebalance drops only members whose session would have expired anyway. */
const REBALANCE_TIMEOUT_MS = 8000;
const NO_ASSIGNMENT: MemberPartitions = { generation: -1, partitions: [] };

/** `outdated` means that the heartbeat was sent for a past generation, and says nothing about the current one. */
export type HeartbeatStatus = 'stable' | 'rebalancing' | 'outdated' | 'dropped';

const HEARTBEAT_STATUSES: Partial<Record<number, HeartbeatStatus>> = {
  [ERROR.none]: 'stable',
  [ERROR.rebalanceInProgress]: 'rebalancing',
  [ERROR.illegalGeneration]: 'outdated',
  [ERROR.unknownMemberId]: 'dropped',
};

/**
 * Kafka's consumer group protocol for one member. Heartbeats use their own connections, because the broker holds a
 * JoinGroup request until the rebalance ends.
 */
export class GroupProtocol {
  readonly groupId: string;
  readonly #cluster: Cluster;
  readonly #topic: Topic;
  readonly #joinPool: ConnectionPool;
  readonly #heartbeatPool: ConnectionPool;
  #memberId = '';
  #generation = -1;
  #assignment = NO_ASSIGNMENT;
  /** How many partitions this member assigned, if it is the group's leader. */
  #leaderPartitionCount: number | undefined;

  constructor(cluster: Cluster, group: string, topic: Topic) {
    this.groupId = cluster.groupId(group);
    this.#cluster = cluster;
    this.#topic = topic;
    this.#joinPool = cluster.newPool();
    this.#heartbeatPool = cluster.newPool();
  }

  get partitions(): readonly number[] {
    return this.#assignment.partitions;
  }

  /** Whether the member has received an assignment, even an empty one, under its current member id. */
  get hasJoined(): boolean {
    return this.#assignment !== NO_ASSIGNMENT;
  }

  /** Takes part in a rebalance, starting one if necessary. */
  async join(): Promise<void> {
    try {
      const coordinator = await this.#coordinator();
      let joined = await this.#joinGroup(coordinator);
      if (joined.errorCode === ERROR.memberIdRequired) {
        this.#memberId = joined.memberId;
        joined = await this.#joinGroup(coordinator);
      }
      await this.#syncGroup(coordinator, joined);
    } catch (error) {
      if (hasCode(error, ERROR.unknownMemberId)) this.#resetMemberId();
      throw error;
    }
  }

  async heartbeat(): Promise<HeartbeatStatus> {
    const request = { groupId: this.groupId, memberId: this.#memberId, groupGenerationId: this.#generation };
    const { errorCode } = await this.#heartbeatPool.send(await this.#coordinator(), 'Heartbeat', request);
    const status = HEARTBEAT_STATUSES[errorCode];
    if (!status) throw errorFromCode(errorCode);
    if (request.memberId !== this.#memberId) return 'outdated';
    if (status === 'dropped') this.#resetMemberId();
    return status;
  }

  /** Only the group's leader checks for new partitions. It then rejoins, which starts a rebalance. */
  async hasNewPartitions(): Promise<boolean> {
    return this.#leaderPartitionCount !== undefined && (await this.#partitionCount()) > this.#leaderPartitionCount;
  }

  async leave(): Promise<void> {
    this.#joinPool.close();
    if (this.#memberId === '') return;
    const request = { groupId: this.groupId, memberId: this.#memberId };
    await this.#heartbeatPool.send(await this.#coordinator(), 'LeaveGroup', request);
  }

  close(): void {
    this.#joinPool.close();
    this.#heartbeatPool.close();
  }

  #joinGroup(coordinator: string): Promise<Response<'JoinGroup'>> {
    const metadata = encodeSubscription(this.#cluster.topicName(this.#topic), this.#assignment);
    const request = {
      groupId: this.groupId,
      memberId: this.#memberId,
      sessionTimeout: SESSION_TIMEOUT_MS,
      rebalanceTimeout: REBALANCE_TIMEOUT_MS,
      protocolType: 'consumer',
      groupProtocols: [{ name: ASSIGNOR, metadata }],
    };
    return this.#joinPool.send(coordinator, 'JoinGroup', request, REBALANCE_TIMEOUT_MS);
  }

  async #syncGroup(coordinator: string, joined: Response<'JoinGroup'>): Promise<void> {
    const { errorCode, memberId, generationId, leaderId, members } = joined;
    throwIfFailed(errorCode);
    this.#generation = generationId;
    this.#leaderPartitionCount = undefined;
    if (memberId === leaderId) this.#leaderPartitionCount = await this.#partitionCount();
    const topic = this.#cluster.topicName(this.#topic);
    const groupAssignment = this.#leaderPartitionCount ? assign(topic, this.#leaderPartitionCount, members) : [];
    const request = { groupId: this.groupId, memberId, generationId, groupAssignment };
    const { memberAssignment } = await this.#joinPool.send(coordinator, 'SyncGroup', request, REBALANCE_TIMEOUT_MS);
    // A heartbeat may have found in the meantime that the member was dropped.
    if (memberId !== this.#memberId) throw errorFromCode(ERROR.unknownMemberId);
    this.#assignment = { generation: generationId, partitions: decodeAssignment(topic, memberAssignment) };
  }

  /** A member that was dropped rejoins as a new member, with no right to its old partitions. */
  #resetMemberId(): void {
    this.#memberId = '';
    this.#assignment = NO_ASSIGNMENT;
  }

  async #partitionCount(): Promise<number> {
    return (await this.#cluster.leaders(this.#topic)).length;
  }

  #coordinator(): Promise<string> {
    return this.#cluster.coordinator('group', this.groupId);
  }
}
