// A consumer is a workload that OpenStack manages. It is named by its UUID, and its project is the tenant.
import type { Allocations, Definition, ExternalWorkloadChange } from '@berth/api';
import { allocationsOfWorkload, type Fleet } from '@berth/state';
import { OPENSTACK } from './traits.ts';

export interface ConsumerOwner {
  readonly project: string;
  readonly user: string;
  readonly type: string | undefined;
}

export interface Consumer extends ConsumerOwner {
  readonly uuid: string;
  readonly generation: number;
  /** By the providers' names. */
  readonly allocations: Allocations;
}

/** Placement's project and user for a consumer that was given none. */
export const NOBODY = '00000000-0000-0000-0000-000000000000';
/** What Placement calls the type of a consumer that was given none. */
export const UNKNOWN_TYPE = 'unknown';

/** Berth's own workloads are not consumers, so that OpenStack's tools don't take them for leaked allocations. */
export function isConsumer(definition: Definition | undefined): boolean {
  return definition?.managedBy === OPENSTACK;
}

export function findConsumer(uuid: string, fleet: Fleet): Consumer | undefined {
  const workload = fleet.workload(uuid);
  if (!workload || !isConsumer(workload.entity.definition)) return undefined;
  const { definition, generation = 0 } = workload.entity;
  return { uuid, generation, allocations: allocationsOfWorkload(workload), ...ownerOf(definition) };
}

export function ownerOf({ tenant = NOBODY, hints }: Definition): ConsumerOwner {
  const { user = NOBODY, type } = (hints ?? {}) as Partial<ConsumerOwner>;
  return { project: tenant, user, type };
}

export function ownerFields({ project, user, type }: ConsumerOwner): Pick<ExternalWorkloadChange, 'tenant' | 'hints'> {
  return { tenant: project, hints: { user, type } };
}
