// Who may use which route: Placement's default policy, and its equivalent for Berth's own tokens.
import { AccessDenied, type Principal, requireReadAccess } from '@berth/base/principal';
import type { Route } from '../protocol/route.ts';

export interface OpenStackUser {
  readonly name: string;
  /** Undefined unless the token is scoped to a project. */
  readonly project: string | undefined;
  readonly roles: readonly string[];
}

export type Caller = OpenStackUser | Principal;

export function authorize(caller: Caller, { method, path }: Route, query: URLSearchParams): void {
  // The route reads the last value too.
  const project = path === '/usages' ? query.getAll('project_id').at(-1) : undefined;
  if ('role' in caller) {
    if (method !== 'GET' && caller.role !== 'operator') throw new AccessDenied("only an operator's token may write");
    if (project === undefined || project !== caller.tenant) requireReadAccess(caller, 'the cell');
    return;
  }
  if (caller.project === undefined) throw new AccessDenied('Policy does not allow it: the token has no project');
  const roles = path === '/reshaper' ? ['service'] : ['admin', 'service'];
  if (project === caller.project) roles.push('reader');
  if (!caller.roles.some((role) => roles.includes(role.trim().toLowerCase())))
    throw new AccessDenied(`Policy does not allow ${method} ${path} without the role ${roles.join(' or ')}`);
}
