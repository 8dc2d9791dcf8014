import kafkajs, { type GroupMember, type GroupMemberAssignment } from 'kafkajs';
import { assignSticky } from '../../log/sticky-assignment.ts';

// The standard consumer encodings, so that Kafka's own tools can show which member has which partitions.
const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol;

export const ASSIGNOR = 'berth-sticky';

/** The partitions that a member was last assigned, and the group generation of that assignment. */
export interface MemberPartitions {
  readonly generation: number;
  readonly partitions: readonly number[];
}

export function encodeSubscription(topic: string, current: MemberPartitions): Buffer {
  return MemberMetadata.encode({ version: 0, topics: [topic], userData: Buffer.from(JSON.stringify(current)) });
}

/**
 * Computes the assignment, as the group's leader does in a rebalance. If two members report the same partition, the one
 * with the later generation keeps it.
 */
export function assign(
  topic: string,
  partitionCount: number,
  members: readonly GroupMember[],
): GroupMemberAssignment[] {
  const byGeneration = members
    .map(({ memberId, memberMetadata }) => ({ memberId, ...decodeSubscription(memberMetadata) }))
    .sort((one, other) => other.generation - one.generation);
  const held = byGeneration.map(({ partitions }) => partitions);
  const shares = assignSticky(partitionCount, held);
  return byGeneration.map(({ memberId }, index) => ({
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

function decodeSubscription(subscription: Buffer): MemberPartitions {
  return JSON.parse(String(MemberMetadata.decode(subscription)?.userData));
}
