import type { Topic } from '@berth/contracts';
import type { GroupMemberAssignment, GroupMember as Subscriber } from 'kafkajs';
import type { Channel } from './channel.ts';
import type { Cluster } from './cluster.ts';
import { ASSIGNOR, assign, decodeAssignment, encodeSubscription, type Holding } from './group-assignment.ts';
import { ERROR, errorFromCode, hasCode, type Response, throwIfFailed } from './protocol.ts';

export const SESSION_MS = 6000;
/** Longer than a session, so that a rebalance drops only members whose session would have ended anyway. */
const REBALANCE_MS = 8000;
const NOTHING_HELD: Holding = { generation: -1, partitions: [] };

/** What a heartbeat says. An `outdated` one was sent for a generation that is over, and proves nothing. */
export type Standing = 'stable' | 'rebalancing' | 'outdated' | 'dropped';

const STANDINGS: Partial<Record<number, Standing>> = {
  [ERROR.none]: 'stable',
  [ERROR.rebalanceInProgress]: 'rebalancing',
  [ERROR.illegalGeneration]: 'outdated',
  [ERROR.unknownMemberId]: 'dropped',
};

/** Speaks Kafka's group protocol for one member. Heartbeats have their own channel, since a join is held. */
export class GroupMember {
  readonly groupId: string;
  readonly #cluster: Cluster;
  readonly #topic: Topic;
  readonly #joins: Channel;
  readonly #heartbeats: Channel;
  #memberId = '';
  #generation = -1;
  #holding = NOTHING_HELD;
  /** How many partitions it shared out, if it leads the group. */
  #sharedCount: number | undefined;

  constructor(cluster: Cluster, group: string, topic: Topic) {
    this.groupId = `${cluster.cell}.${group}`;
    this.#cluster = cluster;
    this.#topic = topic;
    this.#joins = cluster.channel();
    this.#heartbeats = cluster.channel();
  }

  get partitions(): readonly number[] {
    return this.#holding.partitions;
  }

  /** Whether it has ever been given a share, even an empty one, under its present id. */
  get admitted(): boolean {
    return this.#holding !== NOTHING_HELD;
  }

  /** Takes part in a rebalance, starting one if need be. */
  async join(): Promise<void> {
    try {
      const coordinator = await this.#coordinator();
      await this.#synchronise(coordinator, await this.#enrol(coordinator));
    } catch (error) {
      if (hasCode(error, ERROR.unknownMemberId)) this.#forgetSelf();
      throw error;
    }
  }

  async heartbeat(): Promise<Standing> {
    const request = { groupId: this.groupId, memberId: this.#memberId, groupGenerationId: this.#generation };
    const { errorCode } = await this.#heartbeats.send(await this.#coordinator(), 'Heartbeat', request);
    const standing = STANDINGS[errorCode];
    if (!standing) throw errorFromCode(errorCode);
    if (request.memberId !== this.#memberId) return 'outdated';
    if (standing === 'dropped') this.#forgetSelf();
    return standing;
  }

  /** Only the leader watches: its rejoining starts a rebalance. */
  async seesAddedPartitions(): Promise<boolean> {
    return this.#sharedCount !== undefined && (await this.#partitionCount()) > this.#sharedCount;
  }

  async leave(): Promise<void> {
    this.#joins.close();
    if (this.#memberId === '') return;
    const request = { groupId: this.groupId, memberId: this.#memberId };
    await this.#heartbeats.send(await this.#coordinator(), 'LeaveGroup', request);
  }

  close(): void {
    this.#joins.close();
    this.#heartbeats.close();
  }

  async #enrol(coordinator: string): Promise<Response<'JoinGroup'>> {
    const first = await this.#askToJoin(coordinator);
    if (first.errorCode !== ERROR.memberIdRequired) return first;
    this.#memberId = first.memberId;
    return await this.#askToJoin(coordinator);
  }

  #askToJoin(coordinator: string): Promise<Response<'JoinGroup'>> {
    const metadata = encodeSubscription(this.#cluster.name(this.#topic), this.#holding);
    const request = {
      groupId: this.groupId,
      memberId: this.#memberId,
      sessionTimeout: SESSION_MS,
      rebalanceTimeout: REBALANCE_MS,
      protocolType: 'consumer',
      groupProtocols: [{ name: ASSIGNOR, metadata }],
    };
    return this.#joins.send(coordinator, 'JoinGroup', request, REBALANCE_MS);
  }

  async #synchronise(coordinator: string, joined: Response<'JoinGroup'>): Promise<void> {
    const { errorCode, memberId, generationId, leaderId, members } = joined;
    throwIfFailed(errorCode);
    this.#generation = generationId;
    this.#sharedCount = undefined;
    const groupAssignment = memberId === leaderId ? await this.#shareOut(members) : [];
    const request = { groupId: this.groupId, memberId, generationId, groupAssignment };
    const { memberAssignment } = await this.#joins.send(coordinator, 'SyncGroup', request, REBALANCE_MS);
    // A heartbeat may have learnt in the meantime that it was dropped.
    if (memberId !== this.#memberId) throw errorFromCode(ERROR.unknownMemberId);
    const partitions = decodeAssignment(this.#cluster.name(this.#topic), memberAssignment);
    this.#holding = { generation: generationId, partitions };
  }

  async #shareOut(members: readonly Subscriber[]): Promise<GroupMemberAssignment[]> {
    this.#sharedCount = await this.#partitionCount();
    return assign(this.#cluster.name(this.#topic), this.#sharedCount, members);
  }

  /** A member that was dropped comes back as a newcomer, with no claim on what it had. */
  #forgetSelf(): void {
    this.#memberId = '';
    this.#holding = NOTHING_HELD;
  }

  async #partitionCount(): Promise<number> {
    return (await this.#cluster.leaders(this.#topic)).length;
  }

  #coordinator(): Promise<string> {
    return this.#cluster.coordinator('group', this.groupId);
  }
}
