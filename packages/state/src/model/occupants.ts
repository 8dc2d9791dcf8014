import type { ClaimedPlace, InstanceEntity, InstanceState, Place, WaitEntity } from '../formats/entities.ts';
import { subtractAllocations } from './allocations.ts';
import type { GroupMembership } from './groups.ts';

/** Stands for an instance's own host in details that instances on different hosts share. No name is empty. */
export const OWN_HOST = '';

/** A ledger entity that has a place or needs one. */
export type Consumer = InstanceEntity | WaitEntity;

export function instanceNumbersIn(consumer: Consumer): readonly number[] {
  return consumer.type === 'wait' ? consumer.instances : [consumer.instance];
}

const PLAIN_FIELDS: ReadonlySet<string> = new Set<keyof InstanceEntity>([
  'type',
  'workload',
  'instance',
  'claim',
  'claimedAt',
  'host',
  'allocations',
  'state',
  'forParts',
  'exclusive',
]);

/** A plain instance has only a place and a state: no move, no reservation, no obstacle, no failures and so on. */
export function isPlainInstance(instance: InstanceEntity): boolean {
  for (const field in instance)
    if (!PLAIN_FIELDS.has(field) && instance[field as keyof InstanceEntity] !== undefined) return false;
  return true;
}

/** Something that uses capacity on a host: the source or destination of an instance, or a proposed placement. */
export interface Occupant extends Place {
  /** An occupant without a state is only proposed, and counts as starting. */
  readonly state?: InstanceState | 'inbound';
  readonly exclusive?: true;
  /** The destination of a move within one host. It is no further instance on that host. */
  readonly isHandover?: boolean;
}

/** The destination of a move. What the source and the destination allocate from one provider counts only once. */
export function inboundOccupant(source: Place, { host, allocations, exclusive }: Occupant): Occupant {
  return {
    host,
    allocations: subtractAllocations(allocations, source.allocations),
    exclusive,
    state: 'inbound',
    isHandover: host === source.host,
  };
}

export function occupantsOf(instance: InstanceEntity): Occupant[] {
  return instance.move ? [instance, inboundOccupant(instance, instance.move)] : [instance];
}

/**
 * The groups that count one end of a move. A soft rule is about where its members end up, so it counts the destination
 * alone. A hard rule must hold however the move ends, so it counts each host.
 */
export function groupsOfMoveEnd(
  { state, isHandover }: Occupant,
  memberships: readonly GroupMembership[],
): readonly GroupMembership[] {
  return memberships.filter(({ soft }) => (soft ? state === 'inbound' : !isHandover));
}

export function usesProvider({ host, allocations }: Place, provider: string): boolean {
  return host === provider || Object.hasOwn(allocations, provider);
}

export function providersOf({ host, allocations }: Place): Set<string> {
  return new Set([host, ...Object.keys(allocations)]);
}

/** Claim ids are `c1`, `c2` and so on, in the order of issue. */
export function claimSerialOf({ claim }: ClaimedPlace): number {
  return Number(claim.slice(1));
}

export function byNewest(a: InstanceEntity, b: InstanceEntity): number {
  return claimSerialOf(b) - claimSerialOf(a);
}

export function byInstanceNumber(a: { readonly instance: number }, b: { readonly instance: number }): number {
  return a.instance - b.instance;
}
