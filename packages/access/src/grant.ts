import { type Definition, quote } from '@berth/contracts';
import { Denied } from './denied.ts';

export type Role = 'read' | 'caller' | 'agent' | 'operator';

/** What a token allows. Only a caller has a `tenant` or a `maxPriority`, and only an agent `providers`. */
export interface Grant {
  readonly role: Role;
  readonly tenant?: string;
  readonly maxPriority?: number;
  readonly providers?: ReadonlySet<string>;
}

/** `the cell` is whatever shows hosts and workloads together, or the rules between them. */
export type Reading = 'providers' | 'assignments' | 'workloads' | 'the cell' | 'metrics';

const READERS: Record<Reading, readonly Role[]> = {
  providers: ['read', 'caller', 'agent', 'operator'],
  assignments: ['read', 'agent', 'operator'],
  workloads: ['read', 'caller', 'operator'],
  'the cell': ['read', 'caller', 'operator'],
  metrics: ['read', 'operator'],
};

/** Without a name, it asks for the whole list. */
export function requireReading(grant: Grant, reading: Reading, name?: string): void {
  if (!READERS[reading].includes(grant.role))
    throw new Denied(`the ${grant.role} role may not read ${reading}`);
  // A provider's document shows what all tenants use, and names their workloads.
  if (reading !== 'workloads' && grant.tenant !== undefined)
    throw new Denied(`a tenant's token may not read ${reading}`);
  if (!grant.providers) return;
  if (name === undefined) throw new Denied('this token may read only its own providers, by name');
  if (reading === 'assignments') requireListed(grant, name);
  else requireWithinReach(grant, name);
}

export function seesWorkload({ tenant }: Grant, workload: Pick<Definition, 'tenant'>): boolean {
  return tenant === undefined || tenant === workload.tenant;
}

/** A `spec` may hold a workload's secrets. */
export function seesSpecs({ role }: Grant): boolean {
  return role !== 'read';
}

export function requireListed({ providers }: Grant, name: string): void {
  if (providers && !providers.has(name))
    throw new Denied(`this token is not for the provider ${quote(name)}`);
}

/** A child goes by its name, not by the present tree: otherwise an agent could take any name that is still free. */
export function requireWithinReach(grant: Grant, name: string): void {
  const isBelow = [...name.matchAll(/\//g)].some(({ index }) => grant.providers?.has(name.slice(0, index)));
  if (!isBelow) requireListed(grant, name);
}
