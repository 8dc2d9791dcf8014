// The three points at which plugins take part in sharing the fleet. The built-in rules are in the files beside this.
import type { Definition, Policy } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import type { Amounts } from '../model/tenant-account.ts';

/** What a boot, a growth, a resize or an update would add to its tenant's use. */
export interface AdmissionRequest {
  readonly definition: Definition;
  /** By class. */
  readonly added: Amounts;
  /** What it adds to the work that can't be preempted. */
  readonly addedFixed: Amounts;
  /** Set if it adds them only from then on, as a booking or an extension does. */
  readonly startAt?: number;
  readonly endsAt?: number;
}

/** A rule that a request must pass before any host is looked at. */
export interface AdmissionRule {
  readonly name: string;
  /** Why the request may not have more now, or undefined if it may. */
  refusal(request: AdmissionRequest, fleet: Fleet): string | undefined;
}

/** Orders the waits of one priority, ahead of fair share and arrival. */
export interface QueueOrder {
  readonly name: string;
  /** The lowest goes first. */
  key(definition: Definition, fleet: Fleet): number;
}

/** Narrows or orders the instances that priorities and quotas allow a request to evict. */
export interface VictimRule {
  readonly name: string;
  allows?(victim: Victim, evictor: Definition, fleet: Fleet): boolean;
  /** From 0 to 1. Within one priority, the cheapest victims are taken. */
  cost?(victim: Victim, fleet: Fleet): number;
}

/** @public */
export interface Victim {
  readonly instance: InstanceEntity;
  readonly definition: Definition;
}

export interface SharingRules {
  readonly queueOrders: readonly QueueOrder[];
  readonly admissions: readonly AdmissionRule[];
  readonly victimRules: readonly VictimRule[];
}

export const NO_SHARING_RULES: SharingRules = { queueOrders: [], admissions: [], victimRules: [] };

/** Those that the policy has not switched off. */
export function rulesInForce({ queueOrders, admissions, victimRules }: SharingRules, { rules }: Policy): SharingRules {
  const isOn = ({ name }: { name: string }): boolean => rules[name] !== false;
  return {
    queueOrders: queueOrders.filter(isOn),
    admissions: admissions.filter(isOn),
    victimRules: victimRules.filter(isOn),
  };
}
