// The tree of tenants, and their workloads' names.
import type { Resources } from '@berth/api';
import type { Problem } from './finding.ts';
import { KEY_SEPARATOR } from './records.ts';
import type { ReplayedState } from './replayed-state.ts';

/** The tenant and its ancestors, lowest first. It ends before any that would repeat. */
export function lineageOf(tenant: string | undefined, state: ReplayedState): string[] {
  const lineage: string[] = [];
  for (let name = tenant; name !== undefined && !lineage.includes(name); name = state.get('tenant', name)?.parent)
    lineage.push(name);
  return lineage;
}

/** The tenant and all below it. */
export function subtreeOf(tenant: string, state: ReplayedState): Set<string> {
  const names = new Set([tenant]);
  for (const name of names) for (const child of state.childTenants.of(name)) names.add(child);
  return names;
}

export function settingOf(
  tenant: string,
  setting: 'limit' | 'quota',
  resourceClass: string,
  state: ReplayedState,
): number | undefined {
  const amounts: Resources = state.get('tenant', tenant)?.[setting] ?? {};
  return Object.hasOwn(amounts, resourceClass) ? amounts[resourceClass] : undefined;
}

export function checkParents(state: ReplayedState): Problem[] {
  return [...state.all('tenant')].flatMap(({ tenant, parent }): Problem[] => {
    if (parent !== undefined && !state.get('tenant', parent))
      return [{ rule: 'tenants', message: `the parent ${parent} of the tenant ${tenant} is not set` }];
    const isCyclic = lineageOf(parent, state).includes(tenant);
    return isCyclic ? [{ rule: 'tenants', message: `the tenant ${tenant} is its own ancestor` }] : [];
  });
}

export function checkNames(state: ReplayedState): Problem[] {
  const messages: string[] = [];
  for (const { workload, definition } of state.all('workload')) {
    const [name, owner] = workload.split(KEY_SEPARATOR);
    if (owner === undefined) continue;
    // Keys are unique, so if each has its own tenant, only the workload whose key is the bare name can be a duplicate.
    const first = state.get('workload', name)?.definition;
    if (owner !== definition.tenant)
      messages.push(`${workload} belongs to ${definition.tenant === undefined ? 'no tenant' : definition.tenant}`);
    else if (first && first.tenant === undefined)
      messages.push(`${workload} has the name of a workload without a tenant`);
    else if (first?.tenant === owner) messages.push(`the tenant ${owner} has two workloads named ${name}`);
  }
  return messages.map((message) => ({ rule: 'names', message }));
}
