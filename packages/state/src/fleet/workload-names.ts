import type { Reason } from '@berth/api';
import { qualifiedKey } from '../formats/keys.ts';
import type { Workload } from './workload.ts';

export interface Named {
  readonly workload: string;
  readonly tenant?: string;
}

/** What a request's name and tenant refer to. */
export interface NameLookup {
  readonly workload?: Workload;
  /** Why the request can't use the name. */
  readonly reason?: Reason;
  /** The workload's key or, if there is none, the key that a new one would get. */
  readonly key: string;
}

/** Reads a workload by its key. The view can do that too. */
export interface WorkloadsByName {
  workload(key: string): Workload | undefined;
  /** The qualified keys of the name: all, or at least two and the tenant's. */
  qualifiedKeysOf(name: string): ReadonlySet<string>;
}

/** Each tenant has its own names. A workload without a tenant takes its name for the whole cell. */
export function lookUpWorkload({ workload: name, tenant }: Named, workloads: WorkloadsByName): NameLookup {
  const first = workloads.workload(name);
  const qualified = workloads.qualifiedKeysOf(name);
  if (tenant === undefined) {
    if (qualified.size === 0) return { workload: first, key: name };
    const [key = name] = qualified;
    if (!first && qualified.size === 1) return { workload: workloads.workload(key), key };
    const message = `several tenants have a workload named ${name}; say which tenant's is meant`;
    return { key: name, reason: { code: 'conflict', message } };
  }
  const holder = first?.entity.definition.tenant;
  if (holder === tenant || (!first && qualified.size === 0)) return { workload: first, key: name };
  if (first && holder === undefined)
    return {
      key: name,
      reason: notOwned({ workload: name, tenant }),
    };
  const key = qualifiedKey(name, tenant);
  return qualified.has(key) ? { workload: workloads.workload(key), key } : { key: first ? key : name };
}

export function notOwned({ workload, tenant }: Named): Reason {
  return { code: 'forbidden', message: `workload ${workload} does not belong to tenant ${tenant}` };
}
