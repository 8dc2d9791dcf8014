import { type Definition, type InputTopic, isName, isObject, priorityOf, quote, topicOf } from '@berth/api';
import { getOrInsert } from '@berth/base';
import {
  AccessDenied,
  canSeeWorkload,
  type Principal,
  type Role,
  requireListedProvider,
  requireListedProviderOrChild,
  senderOf,
} from '@berth/base/principal';

const ROLES_BY_TOPIC: Record<InputTopic, readonly Role[]> = {
  reports: ['agent', 'operator'],
  requests: ['caller', 'operator'],
  commands: ['operator'],
};

/** These request types place instances at the priority that the workload already has. */
const TYPES_INHERITING_PRIORITY: readonly unknown[] = ['update', 'resize', 'move'];

/** The message at this index is allowed only if the workload's present priority is. */
export interface PriorityCheck {
  readonly index: number;
  readonly workload: string;
  readonly tenant: string | undefined;
}

/**
 * Throws if any message is not allowed, and otherwise sets the principal's name and tenant in each. Returns the checks
 * that need the cell's state, and that must pass too before any message is sent.
 */
export function authorizeMessages(principal: Principal, messages: readonly unknown[]): PriorityCheck[] {
  const checks = new Map<string, PriorityCheck>();
  for (const [index, message] of messages.entries()) {
    checkAt(index, () => checkMessage(principal, message));
    if (!isObject(message)) continue;
    message.by = senderOf(principal);
    if (principal.tenant !== undefined) Object.assign(message, { tenant: principal.tenant, tenantOnly: true });
    const { type, workload, priority } = message;
    const inherits = TYPES_INHERITING_PRIORITY.includes(type) && priority === undefined && isName(workload);
    if (!inherits || principal.maxPriority === undefined) continue;
    const tenant = isName(message.tenant) ? message.tenant : undefined;
    getOrInsert(checks, JSON.stringify([workload, tenant]), () => ({ index, workload, tenant }));
  }
  return [...checks.values()];
}

export function checkInheritedPriority(
  principal: Principal,
  { index }: PriorityCheck,
  existing: Pick<Definition, 'tenant' | 'priority'> | undefined,
): void {
  // placement-state refuses a request for another tenant's workload with `forbidden`. Checking here would reveal that
  // workload's priority.
  if (existing && canSeeWorkload(principal, existing))
    checkAt(index, () => checkPriority(principal, priorityOf(existing)));
}

/** A tenant may count the capacity only for a boot that it could send, and so only on the hosts that are open to it. */
export function authorizeShape(principal: Principal, shape: Definition): Definition {
  if (principal.tenant === undefined) return shape;
  checkFields(principal, { ...shape }, true);
  return { ...shape, tenant: principal.tenant };
}

function checkAt(index: number, check: () => void): void {
  try {
    check();
  } catch (error) {
    if (!(error instanceof AccessDenied)) throw error;
    throw new AccessDenied(`message ${index + 1}: ${error.message}; nothing in this POST was sent`);
  }
}

function checkMessage(principal: Principal, message: unknown): void {
  const topic = topicOf(message);
  if (!ROLES_BY_TOPIC[topic].includes(principal.role))
    throw new AccessDenied(`the ${principal.role} role may not send ${topic}`);
  if (!isObject(message)) return;
  if (principal.providers) checkReport(principal, message);
  if (principal.role === 'caller') checkRequest(principal, message);
}

/** Checks only the provider names: a newer placement-state may accept a report that this release finds invalid. */
function checkReport(principal: Principal, report: Record<string, unknown>): void {
  if (!isName(report.provider)) return;
  if (report.type !== 'provider.capabilities') requireListedProvider(principal, report.provider);
  const nodes = [report];
  for (const { provider, children } of nodes) {
    if (isName(provider)) requireListedProviderOrChild(principal, provider);
    for (const child of Array.isArray(children) ? children : []) if (isObject(child)) nodes.push(child);
  }
}

function checkRequest(principal: Principal, request: Record<string, unknown>): void {
  const { type, boots } = request;
  checkFields(principal, request, type === 'boot');
  if (type === 'batch' && Array.isArray(boots)) {
    for (const boot of boots.filter(isObject)) checkFields(principal, boot, true);
  }
}

function checkFields(principal: Principal, { tenant, priority }: Record<string, unknown>, isBoot: boolean): void {
  if (principal.tenant !== undefined && tenant !== undefined && tenant !== principal.tenant)
    throw new AccessDenied(`this token is for the tenant ${quote(principal.tenant)} only`);
  if (typeof priority === 'number') checkPriority(principal, priority);
  else if (isBoot) checkPriority(principal, priorityOf({}));
}

function checkPriority({ maxPriority = Number.POSITIVE_INFINITY }: Principal, priority: number): void {
  if (priority > maxPriority)
    throw new AccessDenied(`priority ${priority} is above this token's top of ${maxPriority}`);
}
