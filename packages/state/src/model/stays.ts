// What spare room is kept for. The engine plans it (spare/ of @berth/engine), and the fleet tells it of each change.
import { type Definition, needsRestartRoom, type Policy, type Reason, type Resources } from '@berth/api';
import type { PoolShares } from '../formats/entities.ts';
import type { Needs } from './needs.ts';
import type { Consumer } from './occupants.ts';
import type { Host } from './tree.ts';

/** One instance, where it runs, is moving to or is booked. Without a host, it waits to restart. */
export interface Stay {
  readonly definition: Definition;
  readonly host: string | undefined;
  /** Its allocations may call the host `OWN_HOST`. */
  readonly place: (PoolShares & { readonly size?: Resources }) | undefined;
}

/** The stays that a request would end, and those that it would begin. */
export interface StayChanges {
  readonly removed: readonly Stay[];
  readonly added: readonly Stay[];
}

export interface SpareRoomPlans {
  /** Set while there are plans. `count` is called in the middle of a change, so it must not read the fleet. */
  readonly planner: { count(stay: Stay, delta: 1 | -1): void } | undefined;
  /** The reason to refuse the changes, if some loss would then strand more than it does now. */
  check(changes: StayChanges): Reason | undefined;
  /** Above 0 if such an instance on the host would take room that a restart is planned in. */
  costOn(host: Host, needs: Needs): number;
}

/** Whether the policy keeps room for such work. Without `preemption`, nothing is preemptible. */
export function hasSpareRoom(definition: Definition, { spare, preemption }: Policy): boolean {
  return spare !== undefined && needsRestartRoom(definition, !preemption);
}

export function usesSpareRoom(consumer: Consumer, definition: Definition, policy: Policy): boolean {
  return hasSpareRoom(definition, policy) && hasStay(consumer);
}

/** False for a boot that waits, and for what was preempted or shed: those have yet to be given room. */
function hasStay(consumer: Consumer): boolean {
  if (consumer.type === 'instance') return true;
  return !consumer.whole && consumer.reason.code !== 'preempted' && consumer.reason.code !== 'over-capacity';
}

export function staysOf(consumer: Consumer, definition: Definition, ownHost?: string): Stay[] {
  if (consumer.type === 'instance')
    return [{ definition, host: consumer.move?.host ?? ownHost ?? consumer.host, place: consumer.move ?? consumer }];
  const { reservation, instances, shares, size, whole } = consumer;
  if (whole && definition.startAt !== undefined)
    return reservation?.places.map((place) => ({ definition, host: place.host, place })) ?? [];
  const place = (shares ?? size) && { allocations: {}, ...shares, size };
  return hasStay(consumer) ? instances.map(() => ({ definition, host: undefined, place })) : [];
}
