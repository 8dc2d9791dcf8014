import { type Definition, quote } from '@berth/api';

/** The status is 401 when the caller has no valid token, and 403 when its token does not allow the request. */
export class AccessDenied extends Error {
  readonly status: 401 | 403;

  constructor(message: string, status: 401 | 403 = 403) {
    super(message);
    this.status = status;
  }

  get code(): string {
    return this.status === 401 ? 'unauthorized' : 'forbidden';
  }

  get headers(): Record<string, string> {
    return this.status === 401 ? { 'www-authenticate': 'Bearer' } : {};
  }
}

export type Role = 'read' | 'caller' | 'agent' | 'operator';

/** What a token allows. Only a caller has `tenant` and `maxPriority`, and only an agent has `providers`. */
export interface Principal {
  readonly role: Role;
  readonly name?: string;
  readonly tenant?: string;
  /** What the tokens of its tenant are called. It changes with the tokens file. */
  tenantSenders?: ReadonlySet<string>;
  readonly maxPriority?: number;
  readonly providers?: ReadonlySet<string>;
}

/** Every client of a port without tokens. */
export const ANONYMOUS_OPERATOR: Principal = { role: 'operator' };

/** What a route exposes. `the cell` is anything that shows hosts and workloads together, or rules between them. */
export type ReadScope = 'providers' | 'assignments' | 'workloads' | 'the cell' | 'metrics';

const ROLES_BY_SCOPE: Record<ReadScope, readonly Role[]> = {
  providers: ['read', 'caller', 'agent', 'operator'],
  assignments: ['read', 'agent', 'operator'],
  workloads: ['read', 'caller', 'operator'],
  'the cell': ['read', 'caller', 'operator'],
  metrics: ['read', 'operator'],
};

/** Throws unless the principal may read the provider called `name`, or the whole scope if no name is given. */
export function requireReadAccess(principal: Principal, scope: ReadScope, name?: string): void {
  if (!ROLES_BY_SCOPE[scope].includes(principal.role))
    throw new AccessDenied(`the ${principal.role} role may not read ${scope}`);
  // A provider's document shows every tenant's usage and workload names.
  if (scope !== 'workloads' && principal.tenant !== undefined)
    throw new AccessDenied(`a tenant's token may not read ${scope}`);
  if (!principal.providers) return;
  if (name === undefined) throw new AccessDenied('this token may read only its own providers, by name');
  if (scope === 'assignments') requireListedProvider(principal, name);
  else requireListedProviderOrChild(principal, name);
}

export function canSeeWorkload({ tenant }: Principal, workload: Pick<Definition, 'tenant'>): boolean {
  return tenant === undefined || tenant === workload.tenant;
}

/** What the history calls it. */
export function senderOf({ name, role }: Principal): string {
  return name ?? role;
}

/** Whether it acts on the assignments that it reads. Without tokens, an agent can't be told from any other client. */
export function isAgent(principal: Principal): boolean {
  return principal.role === 'agent' || principal === ANONYMOUS_OPERATOR;
}

/** A workload's `spec` may hold secrets. */
export function canSeeSpecs({ role }: Principal): boolean {
  return role !== 'read';
}

export function requireListedProvider({ providers }: Principal, name: string): void {
  if (providers && !providers.has(name)) throw new AccessDenied(`this token is not for the provider ${quote(name)}`);
}

/**
 * Accepts a listed provider, or a name that starts with a listed provider and a slash. It checks the name and not the
 * current provider tree, because an agent could otherwise take over any unused name by reporting it as a child.
 */
export function requireListedProviderOrChild(principal: Principal, name: string): void {
  const isChild = [...name.matchAll(/\//g)].some(({ index }) => principal.providers?.has(name.slice(0, index)));
  if (!isChild) requireListedProvider(principal, name);
}
