import type { ClaimedPlace, InstanceEntity, InstanceState, Place } from '../formats/entities.ts';
import { subtractAllocations } from './allocations.ts';

/** What takes up room on a host: one end of an instance in the ledger, or one that is only proposed. */
export interface Occupant extends Place {
  /** Without one, it is about to start. */
  readonly state?: InstanceState | 'inbound';
  readonly exclusive?: true;
}

/** The far end of a move. What both ends draw from one pool is the same thing, and counts once. */
export function inboundOccupant(source: Place, { host, allocations, exclusive }: Occupant): Occupant {
  return {
    host,
    allocations: subtractAllocations(allocations, source.allocations),
    exclusive,
    state: 'inbound',
  };
}

export function occupantsOf(instance: InstanceEntity): Occupant[] {
  return instance.move ? [instance, inboundOccupant(instance, instance.move)] : [instance];
}

export function usesProvider({ host, allocations }: Place, provider: string): boolean {
  return host === provider || Object.hasOwn(allocations, provider);
}

export function providersOf({ host, allocations }: Place): Set<string> {
  return new Set([host, ...Object.keys(allocations)]);
}

/** Claim ids count up. */
export function claimSerialOf({ claim }: ClaimedPlace): number {
  return Number(claim.slice(1));
}

export function byNewest(a: InstanceEntity, b: InstanceEntity): number {
  return claimSerialOf(b) - claimSerialOf(a);
}

export function byInstanceNumber(a: { readonly instance: number }, b: { readonly instance: number }): number {
  return a.instance - b.instance;
}
