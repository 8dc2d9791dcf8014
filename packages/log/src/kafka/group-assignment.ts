import kafkajs, { type GroupMember, type GroupMemberAssignment } from 'kafkajs';
import { assignSticky } from '../sticky-assignment.ts';

// The standard consumer encodings, so that Kafka's own tools can show who holds what.
const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol;

export const ASSIGNOR = 'berth-sticky';

/** What a member was last given, and in which generation of its group. */
export interface Holding {
  readonly generation: number;
  readonly partitions: readonly number[];
}

export function encodeSubscription(topic: string, holding: Holding): Buffer {
  return MemberMetadata.encode({
    version: 0,
    topics: [topic],
    userData: Buffer.from(JSON.stringify(holding)),
  });
}

/** The leader's part in a rebalance. Of two members that report one partition, the later to get it keeps it. */
export function assign(
  topic: string,
  partitionCount: number,
  members: readonly GroupMember[],
): GroupMemberAssignment[] {
  const holders = members
    .map(({ memberId, memberMetadata }) => ({ memberId, ...decodeHolding(memberMetadata) }))
    .sort((one, other) => other.generation - one.generation);
  const held = holders.map(({ partitions }) => partitions);
  const shares = assignSticky(partitionCount, held);
  return holders.map(({ memberId }, index) => ({
    memberId,
    memberAssignment: MemberAssignment.encode({
      version: 0,
      assignment: { [topic]: shares[index] ?? [] },
      userData: Buffer.alloc(0),
    }),
  }));
}

export function decodeAssignment(topic: string, assignment: Buffer): number[] {
  return MemberAssignment.decode(assignment)?.assignment[topic] ?? [];
}

function decodeHolding(subscription: Buffer): Holding {
  return JSON.parse(String(MemberMetadata.decode(subscription)?.userData));
}
